"""Pictures for a screen, each with everything that is drawn over it, all from one frame."""

from pydantic import BaseModel, Field

from app.domain.results import FrameResult


class Ellipse(BaseModel):
    """One standard deviation of a posterior Gaussian, in pixels. `angle` is in radians, from x towards y."""

    centre: tuple[float, float]
    radii: tuple[float, float]
    angle: float
    score: float


class Preview(BaseModel):
    result: FrameResult
    jpeg: str = Field(repr=False, description="In base64")
    stages: list[list[tuple[int, int, int]]] | None = Field(default=None, description="Particles: x, y and size")
    posterior: list[Ellipse] | None = None


class FirstPicture(BaseModel):
    width: int = Field(description="Of the upright picture that a stream would search")
    height: int
    jpeg: str = Field(repr=False, description="In base64")


class PhotoResult(FrameResult):
    jpeg: str | None = Field(
        default=None, repr=False, description="With `picture_width`: the upright picture, in base64"
    )
