"""What an ONVIF camera says of itself."""

from pydantic import BaseModel, Field


class FoundCamera(BaseModel):
    host: str
    address: str = Field(description="Of its ONVIF service")
    name: str | None
    hardware: str | None


class OfferedStream(BaseModel):
    name: str
    source: str = Field(description="Its address, without the login")
    codec: str | None
    width: int | None
    height: int | None
