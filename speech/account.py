"""An account as a whole: its standing, and its end."""

from django.db import transaction
from pydantic import BaseModel, Field

from accounts import ledger
from accounts.callers import Caller, needs
from accounts.models import User
from accounts.money import to_micros, usd
from accounts.users import close_account
from speech import jobs, links
from speech.models import Job, Recording, Script
from speech.recordings import erase
from speech.request import MAX_TALK_CHARACTERS, MAX_VOICEOVER_CHARACTERS
from speech.saved_voices import remove
from system.models import System
from system.schemas import NoArguments
from voices.models import Imitation, Pronunciation, Reference, VoiceProfile
from voices.references import store


class Prices(BaseModel):
    usd_per_million_characters: str
    usd_per_clone: str


class Limits(BaseModel):
    unlimited_credit: bool
    voiceover_characters: int = MAX_VOICEOVER_CHARACTERS
    talk_characters: int = MAX_TALK_CHARACTERS
    link_seconds: int = int(links.LIBRARY_LINK_LIFETIME.total_seconds())
    unfinished_requests: int
    recording_hours: int | None = Field(description="How much audio the account may keep.")
    monthly_cap_usd: str | None = Field(description="What the user lets this app spend in a calendar month.")
    spent_this_month_usd: str | None


class Account(BaseModel):
    id: str
    username: str
    balance_usd: str = Field(description="What can still be spent, after holds for unfinished requests.")
    prices: Prices
    limits: Limits


@needs("account:read")
def get_account(caller: Caller, _: NoArguments) -> Account:
    """The connected account, its balance, the prices and the limits. Free.

    With unlimited_credit, the balance only counts what has been used, and stops nothing.
    """
    user, system, cap = caller.user, System.current(), caller.monthly_cap_micros
    return Account(
        id=str(user.pk),
        username=user.username,
        balance_usd=usd(ledger.balance_micros(user)),
        prices=Prices(
            usd_per_million_characters=usd(to_micros(system.usd_per_million_characters)),
            usd_per_clone=usd(to_micros(system.usd_per_clone)),
        ),
        limits=Limits(
            unlimited_credit=user.is_superuser,
            unfinished_requests=system.queue_capacity
            if user.is_superuser
            else system.queue_capacity_per_user,
            recording_hours=None if user.is_superuser else system.recording_hours_per_user,
            monthly_cap_usd=None if cap is None else usd(cap),
            spent_this_month_usd=usd(ledger.spent_this_month_micros(user, caller.app))
            if caller.app
            else None,
        ),
    )


@transaction.atomic
def delete_account(user: User) -> None:
    """Cancel its work, end its access and erase what it made. Its ledger entries stay, under no name."""
    System.lock()
    close_account(user)
    for job_id in Job.objects.filter(user=user, status__in=Job.UNFINISHED).values_list("pk", flat=True):
        jobs.cancel(job_id)
    erase(Recording.objects.filter(user=user))
    Script.objects.filter(job__user=user).delete()
    Job.objects.filter(user=user).only("pk").delete()
    for profile in VoiceProfile.objects.filter(owner=user):
        remove(profile)
    store.erase(Reference.objects.filter(user=user))
    Imitation.objects.filter(user=user).only("pk").delete()
    Pronunciation.objects.filter(user=user).delete()
