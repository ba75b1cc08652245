# What the page calls each shipped checkpoint, and what it says that it is for. The picker keeps this order.
bsean-plus:
  name: BSEAN+ all-round
  purpose: Our extension of BSEAN, for English posts. It notices a photo that does not fit, or a region that stands out.
bsean-reddit:
  name: BSEAN for Reddit
  purpose: The published BSEAN, trained by us on Reddit posts with short English titles.
mfffnd-reddit:
  name: MFFFND-Co for Reddit
  purpose: The published MFFFND-Co, trained by us on Reddit posts. It captions the photo first, so it is slower.
bsean-weibo:
  name: BSEAN for Weibo
  purpose: The published BSEAN, trained by us on Weibo posts, in Chinese.
mfffnd-weibo:
  name: MFFFND-Co for Weibo
  purpose: The published MFFFND-Co, trained by us on Weibo posts, in Chinese. It captions the photo first, so it is slower.
bsean-twitter:
  name: BSEAN for Twitter
  purpose: Trained on the paper's Twitter data, to study its set-up. It failed validation, so it always says “Can't tell”.
mfffnd-twitter:
  name: MFFFND-Co for Twitter
  purpose: Trained on the paper's Twitter data, to study its set-up. It failed validation, so it always says “Can't tell”.
