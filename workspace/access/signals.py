from django.dispatch import Signal

# Sent with `user`, `project` and the permissions `kept`, first thing in the transaction that takes the others away.
# Higher layers give back the work that the person holds.
rights_ending = Signal()
