from django.dispatch import Signal

# Sent inside the transaction with `rating` and `options`, for higher layers to alert the leads.
never_event_reported = Signal()
