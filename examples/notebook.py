# %% [markdown]
# From a DataFrame to a champion and its forecasts. Run it cell by cell, or as a script.

# %%
import numpy as np
import pandas as pd

import footfall

ff = footfall.Client("workspace")

# %% Twelve minutes of people who cross a hall along gentle curves, seen by a noisy tracker
random, steps = np.random.default_rng(0), np.arange(40)
walks = []
for person in range(450):
    heading = random.uniform(0, 2 * np.pi) + random.normal(0, 0.03) * steps
    path = random.uniform(0, 20) + np.cumsum(0.5 * np.exp(1j * heading))
    x, y = random.normal([path.real, path.imag], 0.04)
    walks.append(pd.DataFrame({"id": person, "time": 0.4 * (4 * person + steps), "x": x, "y": y}))
tracks = pd.concat(walks)

# %%
version = ff.add_data("hall", tracks, format="tracks")
print(f"{version.rows} rows in {version.groups} groups")
print(ff.table("hall").groupby("split").size())

# %%
outcome = ff.run("social-lstm", dataset="hall", settings={"epochs": 2})
print(outcome.reason)

# %%
forecasts = ff.predict("hall-forecast", tracks[tracks["time"].between(57, 60)])
print(forecasts.groupby("id").last())

# %%
ff.close()
