"""Commands about reminders, alarms and timers."""
