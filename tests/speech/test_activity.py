from speech import jobs
from speech.activity import get_activity
from speech.models import Keep
from tests.speech.conftest import accept


def test_a_request_moves_up_the_queue_until_a_worker_takes_it(caller):
    first, second = (accept(caller, keep=Keep.REPLY, label=label) for label in ("first", "second"))
    assert get_activity(caller, "second").queue_position == 2
    jobs.claim(first.id, "worker")
    assert get_activity(caller, "second").queue_position == 1
    jobs.claim(second.id, "worker")
    assert get_activity(caller, "second").queue_position is None
