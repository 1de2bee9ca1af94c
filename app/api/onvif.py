"""`/v1/onvif`. Nothing is sent to the network but on these requests, and nothing is stored."""

import asyncio
from importlib import import_module
from typing import Annotated

from fastapi import APIRouter
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from app.domain.cameras import FoundCamera, OfferedStream
from app.onvif.discovery import discover

router = APIRouter(prefix="/v1/onvif")


def _check_visible(text: str) -> str:
    if not text.isprintable():
        raise ValueError("this contains a control or invisible character")
    return text


_Text = Annotated[str, Field(max_length=256), AfterValidator(_check_visible)]


class FoundCameras(BaseModel):
    cameras: list[FoundCamera]


class CameraLogin(BaseModel):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    address: _Text = Field(description="A host, or an `address` that discovery gave", examples=["192.168.1.20"])
    user: _Text = ""
    password: _Text = Field(default="", repr=False)


class OfferedStreams(BaseModel):
    streams: list[OfferedStream]


@router.post("/discovery")
async def find_cameras() -> FoundCameras:
    """Probe each network that this machine is on for cameras and recorders."""
    return FoundCameras(cameras=await discover())


@router.post("/streams")
async def list_offered_streams(login: CameraLogin) -> OfferedStreams:
    """Ask one camera or recorder for the addresses of its streams."""
    await asyncio.to_thread(import_module, "httpx")  # slow enough to delay the service's start, or others' results
    from app.onvif.profiles import list_streams

    return OfferedStreams(streams=await list_streams(login.address, login.user, login.password))
