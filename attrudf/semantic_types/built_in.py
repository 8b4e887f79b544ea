"""The built-in semantic types."""

OTHER = "other"

_PERSONAL = (
    "person_name", "first_name", "last_name", "email", "phone", "username", "gender", "birth_date",
    "national_id", "password", "card_number", "bank_account", "ip_address", "street_address",
)  # fmt: skip
_IMPERSONAL = (
    "city", "region", "country", "postal_code", "latitude", "longitude", "organization",
    "job_title", "currency", "language", "time_zone", "url", "file_path", "uuid", "color", "markup",
    "free_text", "flag", "date", "year", "time_of_day", "barcode", "mac_address", "media_type",
)  # fmt: skip

TYPES = (OTHER, *_PERSONAL, *_IMPERSONAL)  # in the order of the networks' outputs
PERSONAL = frozenset(_PERSONAL)
_SHARED_BY_MANY = "first_name", "last_name", "gender"


def identifies_people(semantic_type: str, is_personal: bool) -> bool:
    """Whether one of a column's values may point to one person, however many rows hold it."""
    return is_personal and semantic_type not in _SHARED_BY_MANY
