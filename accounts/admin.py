from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from oauth2_provider.models import AccessToken, Grant, IDToken, RefreshToken

from accounts import ledger
from accounts.models import ApiKey, Client, Connection, Entry, User
from accounts.money import MAX_USD, to_micros, usd
from accounts.oauth.connections import disconnect_all
from system.admin import ReadOnlyAdmin, RevocableAdmin

# There are operators and users, and no roles between them.
admin.site.unregister(Group)
# The toolkit's own pages could make tokens, and apps that skip consent.
admin.site.unregister([Client, AccessToken, Grant, IDToken, RefreshToken])


class GrantForm(forms.ModelForm):
    user = forms.ModelChoiceField(User.objects.filter(is_active=True).order_by("username"))
    usd = forms.DecimalField(
        label="USD",
        decimal_places=6,
        min_value=-MAX_USD,
        max_value=MAX_USD,
        help_text="Below zero takes credit back.",
    )

    class Meta:
        model = Entry
        fields = ["user", "usd", "note"]

    def clean(self) -> None:
        super().clean()
        if not self.errors and self.cleaned_data["usd"] < 0:
            balance = ledger.balance_micros(self.cleaned_data["user"])
            if balance + to_micros(self.cleaned_data["usd"]) < 0:
                self.add_error("usd", f"The balance is only USD {usd(balance)}.")


@admin.register(Entry)
class EntryAdmin(ReadOnlyAdmin):
    """Adding an entry grants credit. None can be changed."""

    list_display = ["created_at", "user", "kind", "amount", "app", "note"]
    list_filter = ["kind"]
    search_fields = ["user__username", "job_id__exact"]
    search_help_text = "A username or a job’s id."

    @admin.display(description="USD", ordering="micros")
    def amount(self, entry: Entry) -> str:
        return usd(entry.micros)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return request.user.is_superuser

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        shown = {"title": "Grant credit", "show_save_and_continue": False, "show_save_and_add_another": False}
        return super().add_view(request, form_url, shown)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs) if obj else GrantForm

    def save_model(self, request: HttpRequest, obj: Entry, form: Any, change: bool) -> None:
        obj.pk = ledger.grant(obj.user, to_micros(form.cleaned_data["usd"]), note=obj.note).pk
        obj.refresh_from_db()


@admin.register(ApiKey)
class ApiKeyAdmin(RevocableAdmin):
    list_display = ["__str__", "name", "user", "scopes", "created_at"]
    search_fields = ["user__username", "name", "^hint"]
    exclude = ["digest"]


@admin.register(Connection)
class ConnectionAdmin(ReadOnlyAdmin):
    list_display = ["client", "user", "destination", "scopes", "monthly_cap", "created_at"]
    fields = ["client", "user", "destination", "scopes", "monthly_cap", "spent", "created_at"]
    search_fields = ["user__username", "client__name", "=client__client_id"]
    actions = ["disconnect"]

    @admin.display(description="monthly cap (USD)")
    def monthly_cap(self, connection: Connection) -> str | None:
        return None if connection.monthly_cap_micros is None else usd(connection.monthly_cap_micros)

    @admin.display(description="spent this month (USD)")
    def spent(self, connection: Connection) -> str:
        return usd(ledger.spent_this_month_micros(connection.user, connection.client.client_id))

    @admin.action(description="Disconnect the selected apps")
    def disconnect(self, request: HttpRequest, connections: QuerySet[Connection]) -> None:
        self.message_user(request, f"Disconnected: {disconnect_all(connections)}.")
