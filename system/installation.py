from django.conf import settings
from django.utils.crypto import salted_hmac


def fingerprint() -> str:
    """Equal in processes that have the same secret key and storage. Any others cannot work together."""
    options = settings.STORAGES["default"]["OPTIONS"]
    return salted_hmac("installation", f"{options.get('bucket_name')} {options['location']}").hexdigest()[:16]
