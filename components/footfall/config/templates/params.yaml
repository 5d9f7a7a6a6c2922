# A Footfall workspace. `footfall data add` and `footfall run --nightly` write here, and so can you.
format: 2

# plugins: [my_model]  # modules with your own models, formats, tasks and checks

nightly:
  cron: 0 2 * * *
  timezone: UTC
  budget: 4h  # shared by the night's jobs
  jobs: []

gate:
  alpha: 0.05  # the chance of ever promoting an equal model on one holdout
  margin: 0.005  # the share of the champion's score that a gain must exceed
  min_groups: 5

datasets: {}
