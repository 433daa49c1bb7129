from decimal import Decimal
from typing import Any

from django import forms

from accounts.money import MAX_USD, to_micros, usd
from accounts.oauth.scopes import CONTINUED_ACCESS


def dollars(micros: int | None) -> str:
    """As a person would type it: 5 or 0.25, and nothing for no amount."""
    return "" if micros is None else f"{Decimal(usd(micros)).normalize():f}"


class CapForm(forms.Form):
    monthly_cap = forms.DecimalField(
        label="Monthly spending cap (USD)",
        label_suffix="",
        help_text="The most that this app may spend in a calendar month (UTC). Leave it empty for no cap.",
        required=False,
        min_value=0,
        max_value=MAX_USD,
        decimal_places=6,
    )

    @property
    def micros(self) -> int | None:
        amount = self.cleaned_data["monthly_cap"]
        return None if amount is None else to_micros(amount)


class ConsentForm(CapForm):
    def __init__(self, offered: list[str], *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["scope"] = forms.MultipleChoiceField(choices=[(s, s) for s in offered], required=False)

    def clean_scope(self) -> set[str]:
        ticked = set(self.cleaned_data["scope"])
        if not ticked - {CONTINUED_ACCESS}:
            raise forms.ValidationError("Tick at least one permission, or choose Deny.")
        return ticked
