"""Store the images and fonts of a PDF in memory, under `asset:` URLs instead of file paths."""

from vcreport.cache.fingerprints import compute_checksum


def add_asset(assets: dict[str, bytes], media_type: str, content: bytes) -> str:
    """Store `content` in `assets` and return its content-addressed URL."""
    url = f"asset:{media_type}/{compute_checksum(content)[:16]}"
    assets[url] = content
    return url
