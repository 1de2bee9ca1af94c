import gc
import weakref

from app.media.picture import Picture
from app.media.searching import Searcher
from detector.catalog import DEFAULT_MODEL, load_model
from detector.options import SearchOptions
from tests.app.support.media import scene
from tracking.pipeline import Footage, Pipeline, warm_up


def test_a_searched_frame_is_freed_without_the_garbage_collector():
    warm_up(classifiers := [load_model(DEFAULT_MODEL)])
    searcher, picture = Searcher("photo", Pipeline(classifiers, SearchOptions(), Footage.STILL)), Picture(scene)
    frame = weakref.ref(picture.frame)
    gc.disable()
    try:
        assert searcher.search(picture).detections
        del picture
        assert frame() is None
    finally:
        gc.enable()
