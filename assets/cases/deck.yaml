# The quiz: MediaEval posts whose photos no shipped checkpoint trained on, picked without a look at any answer.
# A post without `shows` has only the data set's label.
- post: "682944005395595265"
  shows: There are no black lions. This one was coloured in.
  source: viralfox.com/life/121713
- post: "713025131304628224"
- post: "687269344506703872"
- post: "690056735021641728"
  shows: Lennon is playing with the guitarist Wayne Gabriel, whose face was replaced with Guevara's.
  source: dontpokethisbear.com, "13 Viral Images That Are Actually Fake"
- post: "578856904081948673"
- post: "580063038189002752"
- post: "665328608408289280"
- post: "552888163883315201"
- post: "612433247469989888"
- post: "424521847372525568"
  shows: A night view of Rio that Horacio Montiel took in 2008. Someone else added the moon.
  source: gizmodo.com/12-more-viral-photos-that-are-lying-to-you-1575994349
- post: "701481158232645633"
- post: "579312754823168001"
- post: "327567511799336960"
  shows: A press photo of a school visit in Houston in 2002, in which the book was turned over afterwards.
  source: listverseam.pages.dev/posts/10-viral-photos-that-were-proven-to-be-hoaxes
- post: "700920605688754177"
- post: "652419526630490112"
- post: "285113972842196992"
- post: "655862140830617601"
- post: "686457176664190977"
- post: "697108384667992064"
- post: "692336769086398464"
- post: "693583107807678464"
  shows: The original picture has a single cloud over the mountain.
  source: viralfox.com/life/121713
- post: "641427941356802048"
