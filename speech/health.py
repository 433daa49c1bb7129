"""What this installation is and what its workers are doing."""

from typing import Any, Literal

from pydantic import BaseModel

from accounts.callers import Caller, needs
from speech.models import Job
from system.build import build
from system.models import System, Worker
from system.overloads import overloads
from system.schemas import NoArguments
from voices.builtin import AUTO, Chooser, model_of, ready_models
from voices.engines import catalogs


class Queue(BaseModel):
    workers: int
    capacity: int
    active: int
    queued: int
    inflight: int
    rejected: int


class WorkerHealth(BaseModel):
    device: str
    engines: list[str]
    resident_models: list[str]


class RuntimeHealth(BaseModel):
    state: Literal["idle", "loading", "ready", "generating", "error"]
    model: str | None
    loaded: bool
    error: str | None
    queue_depth: int
    backend: str | None
    default_backend: str | None
    default_voice: str | None
    available_backends: list[str]
    resident_models: list[str]
    requested_resident_models: list[str]
    residency_errors: dict[str, str] = {}
    gpu_memory: dict[str, float] | None
    queue: Queue
    workers: list[WorkerHealth]


class ModelHealth(BaseModel):
    id: str
    engine: str
    label: str
    revision: str
    mode: str
    instructions: bool
    instruction_support: Literal["none", "supported"]
    controls: list[str]
    license: str
    downloaded: bool


class Health(BaseModel):
    product: str = "Voicebooth"
    version: str
    build_id: str
    build_date: str
    image_version: str
    runtime: RuntimeHealth
    models: list[ModelHealth]
    mcp: dict[str, Any] | None = None


@needs()
def get_health(caller: Caller, _: NoArguments) -> Health:
    """The server's version, workers, queue and models, with the controls that each model honours. Free."""
    models = [
        ModelHealth(
            id=model.id,
            engine=model.engine,
            label=model.label,
            revision=model.revision,
            mode=model.mode,
            instructions="direction" in model.controls or model.mode == "design",
            instruction_support="supported"
            if "direction" in model.controls or model.mode == "design"
            else "none",
            controls=sorted(model.controls),
            license=model.licence,
            downloaded=model.id in ready_models(),
        )
        for catalog in catalogs().values()
        for model in catalog.models()
    ]
    this = build()
    return Health(
        version=this.version,
        build_id=this.id,
        build_date=this.date,
        image_version=this.version,
        runtime=_runtime(),
        models=models,
    )


def _runtime() -> RuntimeHealth:
    workers, system = list(Worker.live()), System.current()
    unfinished = list(Job.objects.filter(status__in=Job.UNFINISHED).values_list("status", "activity"))
    active = sum(status == Job.Status.RUNNING for status, _ in unfinished)
    resident = sorted({model for worker in workers for model in worker.resident_models})
    voice = Chooser().choose(AUTO, "en")
    state: Any = "generating" if active else "ready" if resident else "idle"
    if any(activity for _, activity in unfinished):
        state = "loading"
    return RuntimeHealth(
        state=state if workers else "error",
        model=voice and model_of(voice),
        loaded=bool(resident),
        error=None if workers else "No worker is running.",
        queue_depth=len(unfinished),
        backend=voice and voice.engine,
        default_backend=voice and voice.engine,
        default_voice=voice and voice.id,
        available_backends=sorted({engine for worker in workers for engine in worker.engines}),
        resident_models=resident,
        requested_resident_models=[model_of(voice)] if voice else [],
        gpu_memory=next((worker.gpu_memory for worker in workers if worker.gpu_memory), None),
        queue=Queue(
            workers=len(workers),
            capacity=system.queue_capacity,
            active=active,
            queued=len(unfinished) - active,
            inflight=len(unfinished),
            rejected=overloads.total(),
        ),
        workers=[WorkerHealth.model_validate(worker, from_attributes=True) for worker in workers],
    )
