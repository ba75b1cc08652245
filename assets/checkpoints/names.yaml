# What the page calls each shipped checkpoint, and what it says that it is for. The picker keeps this order.
bsean-plus:
  name: BSEAN+ all-round
  purpose: Start here. For English posts; it notices a photo that does not fit, and a region that stands out.
bsean-reddit:
  name: BSEAN for Reddit
  purpose: For short English titles, judged by their wording and their picture.
mfffnd-reddit:
  name: MFFFND-Co for Reddit
  purpose: For the same, and it also reads traces of compression. Slower.
bsean-weibo:
  name: BSEAN for Weibo
  purpose: For posts in Chinese.
mfffnd-weibo:
  name: MFFFND-Co for Weibo
  purpose: For posts in Chinese, and it also reads traces of compression. Slower.
bsean-twitter:
  name: BSEAN for Twitter
  purpose: Only to study the paper's set-up. It always says “Can't tell”.
mfffnd-twitter:
  name: MFFFND-Co for Twitter
  purpose: Only to study the paper's set-up. It always says “Can't tell”.
