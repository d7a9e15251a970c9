"""The values of HoldReasonCode that negotop tells apart."""

SUBMITTED_ON_HOLD = 15
SPOOLING = 16  # a hold that lasts for seconds
BY_A_PERSON = (1, SUBMITTED_ON_HOLD)
NO_FAULT = (*BY_A_PERSON, SPOOLING)
BY_A_POLICY = (3, 26)  # the job's own expression, and the schedd's
OVER_ITS_TIME = (46, 47)  # allowed_job_duration, and allowed_execute_duration
OVER_A_LIMIT = (34, *OVER_ITS_TIME)  # of what the job may use
