"""Decode and scale the images that chapters show, each once."""

from collections.abc import Mapping
from functools import partial

from msgspec.structs import replace

from vcreport.executor.executor import Executor
from vcreport.executor.task import Stage, Task
from vcreport.project.sources import Sources
from vcreport.writers.images import PreparedImage, find_image, get_media_type, prepare_image

_SCALE_IMAGES = Stage("Scaling the images")
# Twice this, as in the paired edition, and a third more for base64, keeps a page under 15 MB.
_MAX_PAGE_BYTES = 4_500_000
# There are few limits to choose from, so that one more photo seldom changes the others.
_IMAGE_BYTE_LIMITS = (600_000, 180_000, 90_000, 45_000)


def prepare_images(
    sources: Sources, executor: Executor, locations: Mapping[str, tuple[str, int | None]]
) -> dict[str, PreparedImage]:
    """Return the images by path. `locations` has a file and line that refer to each."""
    tasks = []
    for path, (file, line) in locations.items():
        image = find_image(path, sources, file, line)
        key = (image.name, image.get_checksum(executor.cache))
        tasks.append(Task(partial(prepare_image, image, file, line), PreparedImage, key))
    images = dict(zip(locations, executor.run_tasks(_SCALE_IMAGES, tasks), strict=True))
    return images | _compress_to_fit_page(images, executor)


def load_template_image(
    sources: Sources, executor: Executor, path: str, file: str, line: int | None
) -> PreparedImage:
    return prepare_images(sources, executor, {path: (file, line)})[path]


def _compress_to_fit_page(
    images: dict[str, PreparedImage], executor: Executor
) -> dict[str, PreparedImage]:
    """Return the largest raster images with smaller screen renditions, if all would not fit."""
    sizes = {
        path: len(image.content)
        for path, image in images.items()
        if "svg" not in get_media_type(image.content)
    }
    for byte_limit in _IMAGE_BYTE_LIMITS:
        if sum(min(size, byte_limit) for size in sizes.values()) <= _MAX_PAGE_BYTES:
            break
    paths = [path for path, size in sizes.items() if size > byte_limit]
    tasks = [
        Task(partial(_compress_image, images[path].content, byte_limit), bytes) for path in paths
    ]
    return {
        path: replace(images[path], screen_override=content)
        for path, content in zip(paths, executor.run_tasks(_SCALE_IMAGES, tasks), strict=True)
    }


def _compress_image(content: bytes, max_bytes: int) -> bytes:
    from vcreport.writers.images.raster import compress_for_screen

    return compress_for_screen(content, max_bytes)
