"""Column names that suggest codes, such as postcodes, in which leading zeros are part of the value."""

import re

from ruletree.data.infer.identifiers import is_called_an_id, words_of

_CODE = re.compile(
    r"(?:^| )(?:zip\d?|postal|plz|cep|cap|cp|pin|cd|fips|geoid|naics|sic|nace|isic|icd\d*|mcc|bin|upc|ean"
    r"|isbn|gtin|routing|branch|store|shop|office|agency|dept|department|district|county|state|region|tract"
    r"|commune|zone|route|station|site|plant|product|part|type|class|category|group)s?$"
    r"|(?:^| )(?:zip|postal)|codes?(?: |$)|c[oó]digo|postleitzahl"
    r"|邮编|郵編|郵便|[代编編区區]\w?[码碼号號]|网点|机构|门店"
)


def suggests_a_code(name: str) -> bool:
    return is_called_an_id(name) or bool(_CODE.search(words_of(name)))
