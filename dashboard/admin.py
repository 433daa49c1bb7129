"""Users in the admin. It is here because deleting an account reaches into every app."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from accounts.models import User
from accounts.money import MAX_USD, to_micros, usd
from accounts.users import add_user, sign_in_url
from speech.account import delete_account
from system.admin import admin_page, ask_first
from system.errors import Refusal
from system.origins import origin_of


class Invitation(forms.Form):
    username = forms.CharField(max_length=150)
    credit = forms.DecimalField(
        label="Opening credit (USD)", initial=5, min_value=0, max_value=MAX_USD, decimal_places=6
    )
    operator = forms.BooleanField(
        required=False, help_text="Operators use this admin, hear every recording and need no credit."
    )


@admin.register(User)
class UserAdmin(DjangoUserAdmin):
    list_display = ["username", "operator", "is_active", "last_login", "balance", "credit"]
    list_filter = ["is_active"]
    show_facets = admin.ShowFacets.NEVER
    list_select_related = ["wallet"]
    search_fields = ["username", "email"]
    fieldsets = [(None, {"fields": ["username", "password", "email", "is_active", "is_superuser"]})]
    actions = ["make_sign_in_links", "delete_accounts"]

    @admin.display(boolean=True, ordering="is_superuser")
    def operator(self, user: User) -> bool:
        return user.is_superuser

    @admin.display(description="balance (USD)", ordering="wallet__balance_micros")
    def balance(self, user: User) -> str:
        return usd(user.wallet.balance_micros if hasattr(user, "wallet") else 0)

    def credit(self, user: User) -> str:
        url = reverse("admin:accounts_entry_add", query={"user": user.pk})
        return format_html('<a href="{}">Grant credit</a>', url) if user.is_active else ""

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "is_superuser":
            kwargs |= {"label": "Operator", "help_text": Invitation.base_fields["operator"].help_text}
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, *args, **kwargs)
        # Nobody can lock themselves out, so there is always an operator.
        for name in ("is_active", "is_superuser"):
            form.base_fields[name].disabled = obj == request.user
        return form

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = obj.is_superuser
        super().save_model(request, obj, form, change)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": "Users"})

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        form = Invitation(request.POST or None, label_suffix="")
        if form.is_valid():
            given = form.cleaned_data
            try:
                user = add_user(
                    given["username"], credit_micros=to_micros(given["credit"]), operator=given["operator"]
                )
            except Refusal as refusal:
                form.add_error("username", refusal.message)
            else:
                return self.make_sign_in_links(request, User.objects.filter(pk=user.pk))
        return admin_page(request, "invite", title="Invite a user", form=form)

    @admin.action(description="Make one-time sign-in links")
    def make_sign_in_links(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse:
        links = [(user, sign_in_url(user, origin_of(request))) for user in users.filter(is_active=True)]
        return admin_page(request, "sign_in_links", title="Sign-in links", links=links)

    @admin.action(description="Delete the selected accounts and their audio")
    def delete_accounts(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        names = ", ".join(user.username for user in users)
        if page := ask_first(request, f"This erases the voices and recordings of {names} for good."):
            return page
        for user in users:
            try:
                delete_account(user)
                self.message_user(request, f"Deleted: {user}.")
            except Refusal as error:
                self.message_user(request, f"{user}: {error}", messages.ERROR)
        return None
