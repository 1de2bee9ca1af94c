"""Makes the model files. The runtime never imports this package."""

import os

# Set before these libraries are imported, so that they only fetch the files that they are asked for.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # huggingface_hub, and so timm and transformers
os.environ["HF_XET_TELEMETRY_ENABLED"] = "false"  # its downloader's reports of each transfer
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"  # or transformers asks a bot there to convert the model
