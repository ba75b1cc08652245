# Our own texts, over the photos in assets/examples. A test holds each lesson to the default detector's `verdict`,
# and to the checks that give `warnings`.
- id: match
  lesson: "A match: text and photo fit, so no check warns. That is not proof."
  image: rocket.jpg
  text: A Falcon 9 rocket stands on its launch pad at Cape Canaveral, Florida.
  label: real
  verdict: real
- id: mismatch
  lesson: "A mismatch: the photo has nothing to do with the text, and the fit check says so."
  image: coffee.png
  text: Rescuers search the rubble after a strong earthquake hits the coast.
  warnings: [fit]
  label: fake
  verdict: fake
- id: false-claim
  lesson: "A true photo under a false claim: everything fits, so nothing warns. Postlens checks no facts."
  image: rocket.jpg
  text: Norway launched its first crewed rocket to the Moon from this pad last night.
  label: fake
  verdict: real
- id: satire
  lesson: "Satire: the fit check flags a joke as it would a hoax. It cannot tell what the writer meant."
  image: coffee.png
  text: Scientists photograph the black hole that swallows every Monday morning.
  warnings: [fit]
  label: fake
  verdict: unsure
- id: recompressed
  lesson: "A recompressed photo: saving it badly leaves the answer as it was. Poor quality is no sign of a fake."
  image: rocket.jpg
  quality: 15
  text: A Falcon 9 rocket stands on its launch pad at Cape Canaveral, Florida.
  label: real
  verdict: real
- id: fooled
  lesson: "Fooled: a hoax in the sober words of a science report gets through."
  image: coffee.png
  text: Study finds that a daily cup of espresso replaces the need for sleep, researchers say.
  label: fake
  verdict: real
