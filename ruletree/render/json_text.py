"""The one layout of the JSON that people may read."""

import json


def json_text(record: object) -> str:
    return json.dumps(record, ensure_ascii=False, indent=2) + "\n"
