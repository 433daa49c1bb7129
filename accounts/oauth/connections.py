"""Connected apps: what each may do for a user, and how that ends."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from oauth2_provider.models import AccessToken, Grant, RefreshToken

from accounts import ledger
from accounts.models import Client, Connection, User
from accounts.oauth.scopes import CONTINUED_ACCESS, Permission, permissions
from system.errors import invalid, not_found


@dataclass(frozen=True)
class ConnectedApp:
    id: int
    client_id: str
    name: str  # the app's own claim: escape it
    destination: str
    scopes: list[str]
    monthly_cap_micros: int | None
    spent_this_month_micros: int
    connected_at: datetime

    @property
    def permissions(self) -> list[Permission]:
        return permissions(self.scopes)


def connected_apps(user: User) -> list[ConnectedApp]:
    """Newest first."""
    connections = Connection.objects.filter(user=user).select_related("client").order_by("-pk")
    spent = ledger.spent_this_month_by_app(user, [each.client.client_id for each in connections])
    return [
        ConnectedApp(
            id=connection.pk,
            client_id=connection.client.client_id,
            name=connection.client.name,
            destination=connection.destination,
            scopes=connection.scopes,
            monthly_cap_micros=connection.monthly_cap_micros,
            spent_this_month_micros=spent.get(connection.client.client_id, 0),
            connected_at=connection.created_at,
        )
        for connection in connections
    ]


@transaction.atomic
def connect(
    user: User,
    client: Client,
    *,
    approved: Collection[str],
    declined: Collection[str],
    monthly_cap_micros: int | None,
    destination: str,
) -> None:
    """Record a consent. What the user declines is also taken from the tokens that the app already has."""
    lock(client)
    mark_in_use(client)
    connection = Connection.objects.filter(user=user, client=client).first() or Connection(
        user=user, client=client
    )
    connection.scopes = sorted({*connection.scopes, *approved} - {*declined})
    connection.monthly_cap_micros, connection.destination = monthly_cap_micros, destination
    connection.save()
    if CONTINUED_ACCESS in declined:
        for model in (Grant, RefreshToken):  # an earlier code could still become a refresh token
            model.objects.filter(user=user, application=client).delete()


def set_monthly_cap(user: User, app_id: int, micros: int | None) -> None:
    """None lifts the cap. It applies from the app's next call."""
    if micros is not None and micros < 0:
        raise invalid("A monthly cap cannot be below zero.")
    if not Connection.objects.filter(user=user, pk=app_id).update(monthly_cap_micros=micros):
        raise not_found("This app is not connected.")


def disconnect(user: User, app_id: int) -> None:
    """End the app's access, renewal and pending codes. Accepted work and shared links go on."""
    if not disconnect_all(Connection.objects.filter(user=user, pk=app_id)):
        raise not_found("This app is not connected.")


@transaction.atomic
def disconnect_all(connections: QuerySet[Connection]) -> int:
    ended = list(connections.select_related("client", "user").order_by("client"))
    for connection in ended:
        lock(connection.client)
        for model in (Grant, RefreshToken, AccessToken):
            model.objects.filter(user=connection.user, application=connection.client).delete()
        connection.delete()
    return len(ended)


def lock(client: Client) -> None:
    """Consents, token requests and disconnections take turns, or a renewal could outlive a disconnection."""
    Client.objects.select_for_update().filter(pk=client.pk).first()


def mark_in_use(client: Client) -> None:
    Client.objects.filter(pk=client.pk).update(used_at=timezone.now())
