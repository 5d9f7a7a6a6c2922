"""Three of SkillCorner's open matches, tracked from the broadcast."""

from footfall.data.public import Public

PUBLIC = Public(
    format="skillcorner",
    terms="MIT licence.",
    citation="SkillCorner Open Data.",
    origin=(
        "https://raw.githubusercontent.com/SkillCorner/opendata/"
        "1b99d401ddc82e366c5c20d6860878668fd5858f/data/matches"
    ),
    files={
        "2068/match_data.json": "git:27760525d6ced01a11b0ef72502f3c7b09817640",
        "2068/structured_data.json": "git:0144001ad8ab81687517c1be9816ba9696dea9ae",
        "2269/match_data.json": "git:86ea889735d1b942850e83e05311f58fcfbdcec5",
        "2269/structured_data.json": "git:73be7a4c93e7b0f79115b496c933e69874fccd3a",
        "2417/match_data.json": "git:9ec7c9ea82f9fc053a1afa24c2316a39370f9fa4",
        "2417/structured_data.json": "git:d9230a6d14c281d83ea16f45c4377b04a593a821",
    },
)
