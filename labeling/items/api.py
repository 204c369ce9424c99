from rest_framework.response import Response

from labeling.items import queries
from labeling.items.serializers import full_item
from labeling.models import Item
from workspace.access import Permission
from workspace.api.views import ProjectAPIView


class BaseItemView(ProjectAPIView):
    permission = Permission.ADJUDICATE

    def item(self, number: int) -> Item:
        return queries.item_or_404(self.project, number)

    def show(self, number: int, status: int = 200) -> Response:
        return Response(full_item(self.actor, self.item(number)), status=status)
