from django.urls import path

from labeling.intake import api as routes
from labeling.intake import live_api, prepare_views, views

_IMPORT = "<slug:slug>/imports/<int:import_id>"

pages = [
    path("projects/from-file/", prepare_views.start_from_file, name="project-from-file"),
    path("projects/from-file/<int:upload_id>/", prepare_views.prepare_project, name="project-prepare"),
    path("p/<slug:slug>/imports/", views.import_list, name="imports"),
    path("p/<slug:slug>/imports/new/", views.import_list, name="import-new"),
    path("p/<slug:slug>/imports/mappings/<int:mapping_id>/", views.saved_mapping, name="saved-mapping"),
    path(f"p/{_IMPORT}/", views.import_page, name="import"),
    path(f"p/{_IMPORT}/prepare/", prepare_views.prepare, name="import-prepare"),
    path(f"p/{_IMPORT}/retry/", views.retry, name="import-retry"),
    path(f"p/{_IMPORT}/undo/", views.undo, name="import-undo"),
    path(f"p/{_IMPORT}/population/", views.population, name="import-population"),
    path(f"p/{_IMPORT}/rejects/", views.rejects, name="import-rejects"),
    path(f"p/{_IMPORT}/mapping/", views.mapping_of_import, name="import-mapping"),
]

api = [
    path("projects/<slug:slug>/imports/", routes.ImportsView.as_view(), name="api-imports"),
    path(f"projects/{_IMPORT}/", routes.ImportView.as_view(), name="api-import"),
    path(f"projects/{_IMPORT}/undo/", routes.UndoImportView.as_view(), name="api-import-undo"),
    path(f"projects/{_IMPORT}/rejects/", routes.RejectsView.as_view(), name="api-import-rejects"),
    path("projects/<slug:slug>/mappings/", routes.MappingsView.as_view(), name="api-mappings"),
    path("projects/<slug:slug>/flags/", live_api.FlagsView.as_view(), name="api-flags"),
    path("projects/<slug:slug>/appeals/", live_api.AppealsView.as_view(), name="api-appeals"),
    path("projects/<slug:slug>/appeals/<int:appeal_id>/", live_api.AppealView.as_view(), name="api-appeal"),
]
