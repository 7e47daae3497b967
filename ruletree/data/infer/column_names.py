"""What a column's name suggests: an identifier, a code, an amount of money or another quantity."""

import re

_PEOPLE = (
    "person|customer|cust|client|patient|employee|emp|student|user|member|passenger|applicant|borrower"
    "|(?:policy|card|account) ?holder"
)
_RECORDS = "account|acct|order|loan|invoice|contract|claim|application|transaction|session|device|serial"
# Each of these may also be a question, with a few words for answers: has one, or of which kind.
CONTACT = (
    r"(?:^| )(?:e ?mail(?: ?addr(?:ess)?)?|passport|(?:tele|cell|mobile)?phone|mobile|tel|fax|address)"
    r"(?: \d+)?$|(?:邮箱|电话|電話|手机|护照|地址|住址)$"
)
PERSONAL = re.compile(
    rf"{CONTACT}|(?:^| )(?:ssn|iban|mrn|nino|social security(?: no| number)?)(?: |$)"
    r"|(?:^| )(?:(?:account|acct|card|phone|telephone|mobile|policy|customer|passport|licen[cs]e"
    r"|insurance|nhs) ?(?:no|nr|num|number)|(?:national|tax) id)$"
    r"|(?:账号|帳號|卡号|证号|證號|手机号|号码|號碼|身份证|身份證|身分證)$"
)
SURE_ID = re.compile(
    rf"{PERSONAL.pattern}|(?:^| )(?:ids|uid|uuid|guid|rowid|identifier"
    rf"|(?:first|last|full|sur|given|family|maiden|nick|{_PEOPLE}) ?name)$|(?:^| )id(?: |$)"
    rf"|(?:{_PEOPLE}|{_RECORDS})id$"
    r"|(?:编号|序号|学号|工号|单号|客户号|合同号|流水号|姓名|用户名|客户名称?|編號|序號|[^\x00-\x7f]id)$"
)
ABOUT_AN_ID = re.compile(
    r"^(?:has|is|owns?|with|valid|flag|same|(?:years|months|days|time) (?:at|since)) |^(?:是否|有)"
    r"| (?:type|kind|verified|valid|status|match|flag|count|length|age)$"
)
PERSON = re.compile(
    rf"^(?:name|{_PEOPLE}|account|acct|login|vin|名字|客户|用户|患者|借款人|申请人)$"
    rf"|(?:^| )(?:rid|pid|sid|tid|(?:{_PEOPLE}) ?(?:no|nr|num|number|code|key|ref))$"
    rf"|(?:^| )(?:{_RECORDS}) ?(?:no|nr|num|number|key|ref)$"
    r"|(?:kunden|konto|personal|patienten|vertrags) ?(?:nr|nummer)$"
)
ROW_LABEL = re.compile(r"^(?:index|idx|level 0|unnamed \d+|row|rownames|row ?(?:no|nr|num|number|index))$")
_LIKELY_ID = re.compile(
    rf"{PERSON.pattern}|{ROW_LABEL.pattern}"
    r"|(?:^| )(?:no|key|code|ref|reference|serial|ticket|name)$|(?:nr|num|number|nummer|号|编码|名称|名字)$"
    r"|^(?:record|obs|observation|case|sample|example|instance|subject|item|sn|sno|sku|样本|样例)$"
)
PLACEHOLDER = re.compile(r"^(?:[a-z]|feat|feature|var|col|column|attr|attribute|field)? ?\d+$")
_MONEY = re.compile(
    r"收入|金额|价格|房价|售价|工资|租金|余额"
    r"|(?:^| )(?:amount|amt|income|salary|wages?|balance|debt|price|cost|rent|revenue|sales|assets)(?: |$)"
)
QUANTITY = re.compile(
    rf"{_MONEY.pattern}|^[a-z]$|年龄|年份|数量|时间|分数"
    r"|(?:^| )(?:age|years?|months?|weeks?|days|hours?|minutes?|time|duration|tenure|experience|dose|size"
    r"|total|value|score|points|count|quantity|units|level|rank"
    r"|length|width|height|depth|weight|volume|distance|speed|rate|load|temp|temperature"
    r"|signal)(?: |$)"
)
_CODE = re.compile(
    r"(?:^| )(?:zip\d?|postal|plz|cep|cap|cp|pin|cd|fips|geoid|naics|sic|nace|isic|icd\d*|mcc|bin|upc|ean"
    r"|isbn|gtin|routing|branch|store|shop|office|agency|dept|department|district|county|state|region|tract"
    r"|commune|zone|route|station|site|plant|product|part|type|class|category|group)s?$"
    r"|(?:^| )(?:zip|postal)|codes?(?: |$)|c[oó]digo|postleitzahl"
    r"|邮编|郵編|郵便|[代编編区區]\w?[码碼号號]|网点|机构|门店"
)


def words_of(name: str) -> str:
    """A name as lower-case words: "PassengerId" and "passenger_id" are both "passenger id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("[#№]", " number ", name.strip() or "index"))
    return " ".join(re.findall(r"[^\W_]+", spaced)).lower()


def is_called_an_id(name: str) -> bool:
    return bool(SURE_ID.search(words_of(name)) or _LIKELY_ID.search(words_of(name)))


def is_called_an_amount(name: str) -> bool:
    """As "price" is, and "price_band" and "price_id" are not."""
    return bool(_MONEY.search(words_of(name).rpartition(" ")[2]))


def suggests_a_code(name: str) -> bool:
    return is_called_an_id(name) or bool(_CODE.search(words_of(name)))
