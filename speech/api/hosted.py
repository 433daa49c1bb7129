"""The account and voiceover operations of the MCP tools, over REST."""

from typing import Annotated, Any, TypeVar

from django.http import HttpResponseBase
from ninja import Header, Query, Router, Status
from pydantic import Field

from accounts.callers import Caller, needs
from speech import account, dictionary, library, voiceovers
from speech.api.auth import Request
from speech.api.files import AUDIO_REPLY, send_recording
from speech.api.streams import encoded, live_response
from speech.audio.formats import FORMATS
from speech.models import Recording
from speech.receipts import Receipt
from speech.request import AudioFormat
from system.errors import invalid
from system.schemas import Arguments, NoArguments
from system.threads import in_thread

router = Router()

Filters = TypeVar("Filters", bound=Arguments)
IdempotencyKey = Annotated[str, Header(alias="Idempotency-Key")]


class Durable(Arguments):
    request_id: voiceovers.RequestId | None = None
    wait_seconds: voiceovers.WaitSeconds = 0
    live: bool = Field(False, description="Make the sentences in order, for /api/live/{request_id}.")

    def order(self, key: str) -> dict[str, Any]:
        return self.model_dump(exclude={"live"}) | {"request_id": request_id_of(self.request_id, key)}


class NewVoiceover(Durable, voiceovers.Narration):
    pass


class NewRetake(Durable, voiceovers.Revision):
    pass


def pending_or_done(receipt: Receipt) -> Status[Receipt]:
    return Status(202 if receipt.outcome == "pending" else 200, receipt)


def request_id_of(in_body: str | None, in_header: str) -> str:
    in_header = in_header.strip('"')  # the header's standard form is a quoted string
    if not (in_body or in_header) or (in_body and in_header and in_body != in_header):
        raise invalid("Send one request id, in the Idempotency-Key header or as request_id.")
    return in_body or in_header


def strictly(request: Request, query: Filters) -> Filters:
    """Ninja drops unknown query parameters, and a misspelt filter would then match everything."""
    if unknown := request.GET.keys() - type(query).model_fields.keys():
        raise invalid(f"{min(unknown)[:60]}: there is no such parameter; check its spelling.")
    return query


@router.get("/account", response=account.Account)
async def get_account(request: Request) -> account.Account:
    return await in_thread(account.get_account, request.auth, NoArguments())


@router.post("/estimates", response=voiceovers.Estimate)
async def estimate_voiceover(request: Request, body: voiceovers.Narration) -> voiceovers.Estimate:
    return await in_thread(voiceovers.estimate_voiceover, request.auth, body)


@router.post("/voiceovers", response={200: Receipt, 202: Receipt})
async def generate_voiceover(
    request: Request, body: NewVoiceover, key: IdempotencyKey = ""
) -> Status[Receipt]:
    """202 while the work is pending. Repeating the request never makes or charges a second take."""
    order = voiceovers.Order(**body.order(key))
    return pending_or_done(await voiceovers.generate_voiceover(request.auth, order, live=body.live))


@router.post("/voiceovers/{id}/retakes", response={200: Receipt, 202: Receipt})
async def retake_voiceover(
    request: Request, id: str, body: NewRetake, key: IdempotencyKey = ""
) -> Status[Receipt]:
    """A new recording that keeps, and does not charge for, the unchanged sentences."""
    order = voiceovers.RetakeOrder(id=id, **body.order(key))
    return pending_or_done(await voiceovers.retake_voiceover(request.auth, order, live=body.live))


@router.get("/voiceovers/{id}/audio", openapi_extra=AUDIO_REPLY)
async def download_voiceover(
    request: Request, id: str, format: AudioFormat | None = None
) -> HttpResponseBase:
    """The recording, in its own format or in any other. Free."""
    return await send_recording(
        request, await in_thread(_readable, request.auth, voiceovers.ById(id=id)), format
    )


@router.get("/live/{path:request_id}", openapi_extra=AUDIO_REPLY)
async def listen_to_request(
    request: Request, request_id: str, format: AudioFormat = "mp3"
) -> HttpResponseBase:
    """A voiceover from its start, while it is being made. Leaving does not stop it. Free."""
    pcm = await voiceovers.listen_to_request(request.auth, voiceovers.ByRequestId(request_id=request_id))
    return live_response(encoded(pcm, format), FORMATS[format].mime_type)


@router.get("/voiceovers", response=library.LibraryPage)
async def list_voiceovers(request: Request, query: Query[library.LibraryQuery]) -> library.LibraryPage:
    return await in_thread(library.list_voiceovers, request.auth, strictly(request, query))


@router.get("/voiceovers/{id}", response=Receipt)
async def get_voiceover(request: Request, id: str) -> Receipt:
    return await voiceovers.get_voiceover(request.auth, voiceovers.Lookup(id=id))


@router.delete("/voiceovers/{id}", response=voiceovers.Deleted)
async def delete_voiceover(request: Request, id: str) -> voiceovers.Deleted:
    return await in_thread(voiceovers.delete_voiceover, request.auth, voiceovers.ById(id=id))


@router.get("/requests/{path:request_id}", response=Receipt)
async def get_request(request: Request, request_id: str, wait_seconds: float = 0) -> Receipt:
    lookup = voiceovers.Lookup(request_id=request_id, wait_seconds=wait_seconds)
    return await voiceovers.get_voiceover(request.auth, lookup)


@router.delete("/requests/{path:request_id}", response=Receipt)
async def cancel_request(request: Request, request_id: str) -> Receipt:
    return await in_thread(
        voiceovers.cancel_request, request.auth, voiceovers.ByRequestId(request_id=request_id)
    )


@router.get("/pronunciations", response=dictionary.Rules)
async def list_pronunciations(request: Request) -> dictionary.Rules:
    return await in_thread(dictionary.list_pronunciations, request.auth, NoArguments())


@router.post("/pronunciations", response=dictionary.Rule)
async def set_pronunciation(request: Request, body: dictionary.Rule) -> dictionary.Rule:
    return await in_thread(dictionary.set_pronunciation, request.auth, body)


@needs("recordings:read")
def _readable(caller: Caller, target: voiceovers.ById) -> Recording:
    return voiceovers.find_recording(caller, target.id)
