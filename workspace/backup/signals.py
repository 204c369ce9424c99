from django.dispatch import Signal

# Sent once a backup's tables and files are both in place.
restored = Signal()
