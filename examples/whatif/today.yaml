# The farm as it is: jobs start strictly in order of arrival.
policy: fcfs
