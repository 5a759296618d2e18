"""Normalize a raster image: upright, in sRGB, scaled to the page, and without metadata."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps, ImageSequence

from vcreport.errors import InputError

MAX_PIXELS = 50_000_000
# An explicit list, because Pillow passes some other formats to external programs.
_ALLOWED_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "TIFF", "BMP")
# In pixels. The text area is 160 mm wide, so the maximum width is about 250 dpi. An image below
# the minimum width would not fill the text area.
_MAX_WIDTH = 1600
_MIN_WIDTH = 700
_MAX_AREA = 1600 * 2200
_MAX_PNG_BYTES = 600_000
_MAX_JPEG_BYTES = 250_000
_QUALITIES = (85, 70, 55)
# The exceptions that Pillow's decoders raise for a corrupt file.
_DECODE_ERRORS = (OSError, SyntaxError, ValueError, EOFError, RuntimeError)


def is_raster(content: bytes) -> bool:
    """Return whether `content` can be opened as a raster image in an allowed format."""
    try:
        with _use_strict_decoding(), _open_image(content):
            return True
    except (*_DECODE_ERRORS, Image.DecompressionBombError):
        return False


def create_renditions(content: bytes) -> tuple[bytes, bytes | None]:
    """Return the normalized image and, for an animation, its first frame for the PDF.

    Raise InputError, with a message that follows the file name, if it is too large or corrupt.
    """
    size_error = InputError(f"has more than {MAX_PIXELS:,} pixels; reduce its resolution")
    try:
        with _use_strict_decoding(), _open_image(content) as image:
            # A JPEG can be decoded at a fraction of its size, in a fraction of the memory.
            image.draft(None, _compute_target_size(image))
            if image.width * image.height > MAX_PIXELS:
                raise size_error
            if image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False):
                first_frame = _encode_still_image(image.copy(), lossless=True)
                return _encode_animation(image), first_frame
            return _encode_still_image(image, lossless=image.format not in ("JPEG", "MPO")), None
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise size_error from None
    except _DECODE_ERRORS:
        raise InputError("is damaged, or not an image; export it again as PNG or JPEG") from None


def compress_for_screen(rendition: bytes, max_bytes: int) -> bytes:
    """Recompress `rendition` as WebP, aiming for `max_bytes`, for a page with many images.

    An animation is returned unchanged.
    """
    with _open_image(rendition) as image:
        if getattr(image, "is_animated", False):
            return rendition
        return _compress_to_fit(image, "WEBP", max_bytes)


def strip_jpeg_metadata(jpeg: bytes) -> bytes:
    """Re-encode `jpeg` at full size, keeping only its orientation and colour profile.

    A corrupt file is returned unchanged.
    """
    with suppress(*_DECODE_ERRORS, Image.DecompressionBombError), _use_strict_decoding():
        image = _open_image(jpeg)
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
        profile = image.info.get("icc_profile")
        image.info = {}
        return _encode_image(image, "JPEG", quality=92, exif=exif, icc_profile=profile)
    return jpeg


@contextmanager
def _use_strict_decoding() -> Iterator[None]:
    """Make Pillow reject truncated files, which importing WeasyPrint configures it to accept."""
    original = ImageFile.LOAD_TRUNCATED_IMAGES
    ImageFile.LOAD_TRUNCATED_IMAGES = False
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = original


def _open_image(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content), formats=_ALLOWED_FORMATS)


def _compute_target_size(image: Image.Image) -> tuple[int, int]:
    """Return the size to scale `image` to, in its stored orientation, which may be rotated 90°."""
    # Reading a PNG's EXIF data would decode the image before its size is checked.
    exif = image.getexif() if image.format in ("JPEG", "MPO") else Image.Exif()
    is_rotated = exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    upright_width = image.height if is_rotated else image.width
    area_scale = math.sqrt(_MAX_AREA / (image.width * image.height))
    return _scale_size(image, min(1, _MAX_WIDTH / upright_width, area_scale))


def _scale_size(image: Image.Image, scale: float) -> tuple[int, int]:
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def _encode_still_image(image: Image.Image, *, lossless: bool) -> bytes:
    """Normalize `image` and encode it as PNG if `lossless` and small enough, otherwise as JPEG."""
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    image = _convert_to_8_bit(image)
    image = image.resize(_compute_target_size(image), Image.Resampling.LANCZOS, reducing_gap=2)
    image = _convert_to_srgb(image, profile)
    image.info = {}
    if lossless and len(png := _encode_image(image, "PNG")) <= _MAX_PNG_BYTES:
        return png
    if image.has_transparency_data:
        background = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(background, image.convert("RGBA")).convert("RGB")
    return _compress_to_fit(image, "JPEG", _MAX_JPEG_BYTES)


def _convert_to_8_bit(image: Image.Image) -> Image.Image:
    # Pillow's conversion clips high-depth grey values at 255 instead of scaling them.
    if image.mode == "F" or image.mode.startswith("I"):
        white_value = 1 if image.mode == "F" else 65535
        return (
            image.convert("F").point(lambda value: value * (255 / white_value) + 0.5).convert("L")
        )
    if image.mode == "CMYK":
        return image
    base_mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode = f"{base_mode}A" if image.has_transparency_data else base_mode
    return image if image.mode == mode else image.convert(mode)


def _convert_to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        # Like a browser, ignore a profile that is corrupt or is for another colour space.
        with suppress(ImageCms.PyCMSError, OSError):
            opaque_image = image.convert(image.mode.removesuffix("A"))
            source_profile = io.BytesIO(profile)
            srgb_profile = ImageCms.createProfile("sRGB")
            if converted := ImageCms.profileToProfile(
                opaque_image, source_profile, srgb_profile, outputMode="RGB"
            ):
                if image.has_transparency_data:
                    converted.putalpha(image.getchannel("A"))
                return converted
    return image.convert("RGB") if image.mode == "CMYK" else image


def _encode_animation(image: Image.Image) -> bytes:
    """Scale the frames of `image` and encode them as an animated WebP without metadata."""
    if image.width * image.height * getattr(image, "n_frames", 1) > 2 * MAX_PIXELS:
        raise InputError(f"has more than {2 * MAX_PIXELS:,} pixels in all its frames; shorten it")
    frames, durations = [], []
    for frame in ImageSequence.Iterator(image):
        frames.append(frame.convert("RGBA").resize(_compute_target_size(image)))
        durations.append(frames[-1].info.get("duration") or 100)
        frames[-1].info = {}
    timing = {"duration": durations, "loop": image.info.get("loop", 1)}
    is_lossless = image.format != "WEBP"
    return _encode_image(
        frames[0], "WEBP", append_images=frames[1:], lossless=is_lossless, **timing
    )


def _compress_to_fit(image: Image.Image, format: str, max_bytes: int) -> bytes:
    """Encode `image` within `max_bytes`, reducing first its quality and then its size.

    If the lowest quality at the minimum width is still too large, that result is returned.
    """
    # WebP's maximum width and height.
    scale = min(1, 16383 / max(image.size))
    min_scale = min(scale, _MIN_WIDTH / image.width)
    while True:
        resized = image.resize(_scale_size(image, scale), Image.Resampling.LANCZOS)
        for quality in _QUALITIES if scale > min_scale else (*_QUALITIES, 40, 25, 10):
            encoded = _encode_image(resized, format, quality=quality, optimize=True, method=2)
            if len(encoded) <= max_bytes:
                return encoded
        if scale <= min_scale:
            return encoded
        scale = max(min_scale, scale * min(0.85, math.sqrt(max_bytes / len(encoded))))


def _encode_image(image: Image.Image, format: str, **options: object) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()
