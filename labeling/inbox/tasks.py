from labeling.inbox.actions import send_daily_emails
from workspace.jobs.registry import chore

chore(every_seconds=900)(send_daily_emails)
