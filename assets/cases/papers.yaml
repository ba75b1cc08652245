# The three case studies of the BSEAN paper (Sec. 5), matched to MediaEval posts by its descriptions.
- id: cedar-cloud
  post: "552000556756385793"
  title: A cloud shaped like a cedar
  difference: >-
    Our BSEAN agrees with the paper, but its heatmap covers the whole sky.
    BSEAN+ marks part of the cloud, and stays unsure.
  lesson: An edited photo can fit its text well.
  paper: fake, with 94.7% confidence
- id: liberty-hiding
  post: "263611396170842112"
  title: The Statue of Liberty hiding
  difference: >-
    Our BSEAN agrees with the paper, but both our models trained on this photo, so that says little.
    BSEAN+ marks the statue's head.
  lesson: An answer on a photo that the model trained on says nothing about new posts.
  paper: fake, with 91.2% confidence
- id: nepal-children
  post: "595503994279079937"
  title: Two children, said to be in Nepal
  difference: >-
    The photo is genuine, but from Vietnam, which no model can see.
    Our BSEAN says fake but marks no region, and BSEAN+ is unsure.
  lesson: A genuine photo from another time and place. No check of consistency can catch that; looking it up can.
  paper: real, with 56.9% confidence, which is wrong
