import time

from django.conf import settings
from django.db.models import Case, F, When
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from workspace.db.caches import local_cache
from workspace.models import ApiToken


class TokenThrottle(BaseThrottle):
    """Counts a token's requests in each minute, over all processes.

    The total is on the token's row, which every request reads anyway. A process adds to it in lots of 1% of the limit,
    so that nearly no request has to write.
    """

    def allow_request(self, request: Request, view: object) -> bool:
        token, limit = request.auth, settings.API_REQUESTS_PER_MINUTE
        if not isinstance(token, ApiToken):
            return True
        minute, self._seconds_gone = divmod(int(time.time()), 60)
        shared = token.counted_requests if token.counted_minute == minute else 0
        if shared >= limit:
            return False
        key, lot = f"api-requests:{token.pk}:{minute}", max(1, limit // 100)
        own = 1 if local_cache.add(key, 1, timeout=120) else local_cache.incr(key)
        unshared = (own - 1) % lot + 1
        if unshared == lot:
            total = Case(When(counted_minute=minute, then=F("counted_requests") + lot), default=lot)
            ApiToken.objects.filter(pk=token.pk).update(counted_minute=minute, counted_requests=total)
        return bool(shared + unshared <= limit)

    def wait(self) -> float:
        return 60 - self._seconds_gone
