"""Test the normalization of photos and screenshots as cameras and editors save them."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from vcreport.cache.store import Cache
from vcreport.errors import InputError
from vcreport.executor.executor import Executor
from vcreport.pipeline import images
from vcreport.project.sources import read_sources
from vcreport.writers.images import get_media_type

TEAL = (0, 128, 128)


def encode_image(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def decode_image(content):
    return Image.open(io.BytesIO(content))


def create_noise_image(width, height, seed=0):
    return Image.fromarray(np.random.default_rng(seed).integers(0, 256, (height, width, 3), "u1"))


def prepare_pictures(project, files, executor=None):
    """Write `files` to the project's report/ directory, and return a Picture for each."""
    for name, content in files.items():
        project.write(f"report/{name}", content)
    uses = {f"report/{name}": ("report/en/mine.md", 3) for name in files}
    executor = executor or Executor(Cache(None))
    return list(images.prepare_images(read_sources(project.directory), executor, uses).values())


def prepare_picture(project, name, content):
    return prepare_pictures(project, {name: content})[0]


@pytest.mark.parametrize(
    ("name", "image", "format", "colour"),
    [
        ("tiff.png", Image.new("RGB", (8, 8), TEAL), "TIFF", TEAL),
        ("png.svg", Image.new("RGB", (8, 8), TEAL), "PNG", TEAL),
        ("UPPER.JPG", Image.new("RGB", (8, 8), TEAL), "JPEG", TEAL),
        ("cmyk.jpg", Image.new("CMYK", (8, 8), (255, 0, 0, 0)), "JPEG", (0, 255, 255)),
        ("deep.png", Image.new("I;16", (8, 8), 0x8080), "PNG", (128, 128, 128)),
        ("dark.png", Image.new("I;16", (8, 8), 200), "PNG", (1, 1, 1)),
        ("float.tif", Image.new("F", (8, 8), 0.25), "TIFF", (64, 64, 64)),
        ("palette.gif", Image.new("RGB", (8, 8), TEAL), "GIF", TEAL),
        ("scan.bmp", Image.new("1", (8, 8), 1), "BMP", (255, 255, 255)),
    ],
)
def test_any_encoding_converts_to_png_or_jpeg_with_same_colour(
    project, name, image, format, colour
):
    result = prepare_picture(project, name, encode_image(image, format))
    decoded = decode_image(result.content)
    assert decoded.mode in ("L", "RGB")
    assert result.name.endswith({"PNG": ".png", "JPEG": ".jpg"}[decoded.format])
    assert (get_media_type(result.for_print), result.for_print) == (
        Image.MIME[decoded.format],
        result.content,
    )
    assert decoded.convert("RGB").getpixel((4, 4)) == pytest.approx(colour, abs=4)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_photo_with_exif_is_rotated_and_stripped_of_metadata(project, format):
    rotated_image = Image.new("RGB", (40, 20), "white")
    rotated_image.paste("black", (0, 0, 20, 20))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.Base.Artist] = "private name"
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: "private place"}
    content = encode_image(
        rotated_image, format, exif=exif.tobytes(), comment="private", xmp=b"private"
    )
    assert b"private place" in content

    result = prepare_picture(project, "photo.jpg", content)
    decoded = decode_image(result.content).convert("L")
    assert decoded.size == (20, 40)
    assert decoded.getpixel((10, 5)) < 9 and decoded.getpixel((10, 35)) > 246
    assert b"private" not in result.content + result.for_screen + result.for_print


def test_colour_profile_is_applied_and_alpha_is_preserved(project):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped_profile = (
        srgb.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    )
    red = Image.new("RGBA", (4, 4), (255, 0, 0, 100))
    content = encode_image(red, "PNG", icc_profile=swapped_profile)
    decoded = decode_image(prepare_picture(project, "a.png", content).content)
    assert decoded.getpixel((1, 1)) == pytest.approx((0, 255, 0, 100), abs=2)
    assert "icc_profile" not in decoded.info


def test_animation_keeps_frames_on_screen_and_uses_first_frame_in_pdf(project):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in (TEAL, "red"))
    result = prepare_picture(
        project, "a.gif", encode_image(first, "GIF", append_images=[second], duration=70)
    )
    assert decode_image(result.for_screen).n_frames == 2
    assert decode_image(result.for_print).convert("RGB").getpixel((0, 0)) == TEAL


def test_large_photo_is_downscaled_and_cached(project, tmp_path):
    files = {"a.jpg": encode_image(Image.new("RGB", (4000, 3000), TEAL), "JPEG")}
    progress_events = []
    executor = Executor(Cache(tmp_path / "cache"), progress=progress_events.append)
    assert prepare_pictures(project, files, executor) == prepare_pictures(project, files, executor)
    assert decode_image(prepare_pictures(project, files, executor)[0].content).size == (1600, 1200)
    assert len(progress_events) == 1


def test_multiple_photos_are_compressed_to_page_byte_budget(project, monkeypatch):
    monkeypatch.setattr(images, "_MAX_PAGE_BYTES", 200_000)
    files = {
        f"{seed}.jpg": encode_image(create_noise_image(800, 400, seed), "JPEG") for seed in range(2)
    }
    pictures = prepare_pictures(project, files)
    screen_bytes = sum(len(result.for_screen) for result in pictures)
    original_bytes = sum(len(result.content) for result in pictures)
    assert screen_bytes <= 200_000 < original_bytes
    assert all(decode_image(result.for_screen).width >= 700 for result in pictures)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.jpg", encode_image(create_noise_image(64, 64), "JPEG")[:900], "damaged"),
        ("empty.png", b"", "damaged"),
        (
            "huge.png",
            encode_image(Image.new("1", (9000, 9000)), "PNG"),
            "more than 50,000,000 pixels",
        ),
        ("phone.HEIC", b"x", "export it as JPEG"),
        ("plot.pdf", b"x", "export it as SVG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_image_error_reports_referencing_line(project, name, content, message):
    with pytest.raises(InputError, match=f"^report/en/mine.md:3: .*{name}.*{message}"):
        prepare_picture(project, name, content)
