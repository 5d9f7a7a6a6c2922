"""Twenty-four people with a phone in a trouser pocket."""

from footfall.data.public import Public

PUBLIC = Public(
    format="motionsense",
    terms="MIT licence.",
    citation="Malekzadeh et al., MotionSense.",
    origin="https://raw.githubusercontent.com/mmalekzadeh/motion-sense/261cb0d60611a049ab38127738e42cc510ed50f4/data",
    files={"A_DeviceMotion_data.zip": "git:78f9957d9f4d0a4b6457461009e1f2e0453a872d"},
)
