"""What people call their columns."""

import re
import unicodedata

# Each pair of sets is in order of preference.
TEXT = (
    {"text", "texts", "文本"},
    set(
        """abstract article body comment comments content description doc document email feedback headline input
        message messages msg phrase post query question review reviews sentence sentences sms summary ticket title
        tweet tweets utterance texte texto testo tekst teksti metin commentaire comentario comentário commento
        kommentar avis reseña mensaje mensagem nachricht inhalt contenido текст отзыв комментарий сообщение
        评论 評論 内容 內容 正文 句子 标题 標題 评价 评论内容 评价内容 文本内容 短信 问题
        テキスト 本文 レビュー コメント
        텍스트 내용 리뷰 문장 نص النص טקסט κείμενο पाठ ข้อความ""".split()  # noqa: SIM905
    ),
)
LABEL = (
    {"label", "labels", "标签", "標籤"},
    set(
        """categories category class classes classification emotion intent polarity sentiment tag tags target topic
        topics y étiquette etiqueta etichetta etiket etykieta rótulo classe clase klasse catégorie categoría
        categoria kategorie kategoria kategori categorie метка класс категория тональность
        类别 類別 分类 分類 情感 类型 情感倾向 ラベル カテゴリ 라벨 레이블 분류
        تصنيف التصنيف תווית ετικέτα लेबल""".split()  # noqa: SIM905
    ),
)
PLURAL = {"labels", "tags", "categories", "classes", "topics", "genres", "emotions", "intents"}
_ID = re.compile(r"(.*[ _.-])?(id|uuid|guid|idx|index)|unnamed: \d+|#|no\.?|row|编号|序号")


def fold(name: str) -> str:
    """What is left of a name or label without its case, its stray spaces and the way its accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", tidy(name)).casefold().split())


def tidy(name: str) -> str:
    return name.replace("\ufeff", "").replace("\u200b", "").strip()


def is_text(name: str) -> bool:
    return any(fold(name) in names for names in TEXT)


def is_label(name: str) -> bool:
    return any(fold(name) in names for names in LABEL)


def is_id(name: str) -> bool:
    return bool(_ID.fullmatch(fold(name)) or re.search(r"[a-z](Id|ID)$", name))


def find(names: list[str], wanted: str | int) -> list[int]:
    """The positions that a name or a 1-based number can mean. An exact name wins, then a like one, then a number."""
    if isinstance(wanted, str):
        for form in (str, fold):
            if found := [position for position, name in enumerate(names) if name and form(name) == form(wanted)]:
                return found
        if not wanted.strip().isdecimal():
            return []
    return [int(wanted) - 1] if 1 <= int(wanted) <= len(names) else []
