"""Time a project whose chapter contains 50 photos of 12 megapixels."""

import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import aggregate_runs, create_argument_parser, require_condition
from benchmarks.workspace import Workspace

PHOTO_COUNT = 50
PHOTO_SIZE = (4000, 3000)


def add_photos(project_directory: Path) -> None:
    """Write synthetic photos, and a chapter that includes them.

    Each is an upscaled random image plus noise, so its JPEG is as large as a phone camera's.
    """
    rng = np.random.default_rng(0)
    thumbnail = Image.fromarray(rng.integers(20, 235, (150, 200, 3), "u1"))
    upscaled = np.asarray(thumbnail.resize(PHOTO_SIZE, Image.Resampling.BILINEAR))
    pixels = upscaled + rng.integers(0, 20, upscaled.shape, "u1")
    blocks = ["# Photos"]
    for index in range(PHOTO_COUNT):
        photo = Image.fromarray(np.roll(pixels, 37 * index, axis=1))
        photo.save(project_directory / f"report/photo-{index}.jpg", quality=90)
        blocks.append(f"![Photo {index}](../photo-{index}.jpg)")
    for language in ("zh", "en"):
        chapter_path = project_directory / f"report/{language}/photos.md"
        chapter_path.write_text("\n\n".join(blocks), "utf-8")


def main() -> None:
    run_count = create_argument_parser(__doc__, default_run_count=5).parse_args().run_count
    arguments = ("build", "--set", 'handout.chapters=["photos"]')
    with tempfile.TemporaryDirectory() as temp_directory:
        workspace = Workspace(Path(temp_directory))
        add_photos(workspace.directory)
        cold_build = workspace.run_vcreport(*arguments)
        rebuild = aggregate_runs([workspace.run_vcreport(*arguments) for _ in range(run_count)])
        output_directory = workspace.directory / "output"
        image_count = len(list(output_directory.glob("images/*")))
        require_condition(
            image_count == PHOTO_COUNT,
            f"the output contains {image_count} images, expected {PHOTO_COUNT}",
        )
        print(f"first build: {cold_build.seconds:.1f} s, {cold_build.megabytes:.0f} MB")
        print(f"unchanged: {rebuild.seconds:.2f} s, {rebuild.megabytes:.0f} MB")
        for suffix in ("html", "pdf"):
            max_bytes = max(path.stat().st_size for path in output_directory.glob(f"*.{suffix}"))
            print(f"largest {suffix.upper()}: {max_bytes / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
