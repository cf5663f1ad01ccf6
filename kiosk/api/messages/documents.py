"""What a till or the staff page is told of a PDF that it has sent."""

from typing import Self

from pydantic import BaseModel, Field

from kiosk.service.documents.calls import AddedDocument


class DocumentField(BaseModel):
    """A signature field. One that no page shows has no page and no box."""

    name: str
    page: int | None
    box_mm: list[float] | None = Field(description="Left, top, width and height.")
    signed: bool


class UploadedDocument(BaseModel):
    id: str = Field(description="For `document` in this caller's requests.")
    sha256: str
    pages: int
    fields: list[DocumentField]

    @classmethod
    def of(cls, added: AddedDocument) -> Self:
        contents = added.contents
        return cls(
            id=added.id,
            sha256=contents.sha256,
            pages=len(contents.pages),
            fields=[
                DocumentField.model_validate(one, from_attributes=True) for one in contents.fields
            ],
        )
