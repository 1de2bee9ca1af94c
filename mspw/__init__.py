"""Finds workers in photos and video, with the pipeline that the service runs. See docs/python.md."""

from importlib.metadata import version

from app.errors import InputError
from detector.modelfile import ModelError
from mspw.detecting import Detector
from mspw.results import Result

__all__ = ["Detector", "InputError", "ModelError", "Result"]
__version__ = version("mspw")
