"""The part of a post's image that is judged. Every interface gets it from here, so that one post has one answer."""

from postlens.photos.crops import cropped
from postlens.photos.screenshot import is_screenshot, propose
from postlens.post import Box, Post


def frame_of(post: Post) -> Box:
    """The one that it was given, or else the photo in a screenshot, or else the whole."""
    if post.frame is not None or post.image is None:
        return post.frame or Box()
    return propose(post.image).box if is_screenshot(post.image) else Box()


def framed(post: Post) -> Post:
    """With its frame as its whole image."""
    image = post.image and cropped(post.image, frame_of(post))
    return Post(post.text, image, post.caption, post.id, post.date, Box())
