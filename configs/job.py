"""Run one job on one of our platforms: job.py JOB.json RESULT.json"""

import job_support
import simulation

job_support.end(simulation.simulate(job_support.begin()))
