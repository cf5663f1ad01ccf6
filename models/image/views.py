"""The views of a specimen that the image experts share: pass them to `Specimen.view`."""

from models.experts.expert import Specimen
from models.image.blobs import Blob, blob_tree
from models.image.render import Image, render


def image_of(specimen: Specimen) -> Image:
    return render(specimen.ink)


def blobs_of(specimen: Specimen) -> tuple[Blob, ...]:
    return blob_tree(specimen.view(image_of).pixels)
