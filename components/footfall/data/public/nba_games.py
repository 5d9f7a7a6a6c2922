"""Three whole NBA games, raw."""

from footfall.data.public import Public

PUBLIC = Public(
    format="sportvu",
    terms="The NBA's SportVU data has no licence.",
    citation="NBA and STATS SportVU, 2015-16 season, as archived in linouk23/NBA-Player-Movements.",
    origin=(
        "https://raw.githubusercontent.com/linouk23/NBA-Player-Movements/"
        "f7d4cf2c7e607029abfd5715a0d4073bedae328e/data/2016.NBA.Raw.SportVU.Game.Logs"
    ),
    files={
        "01.01.2016.CHA.at.TOR.7z": "git:b73df1acf84672cead6d4c6a9623ad2ec6437ebe",
        "01.01.2016.DAL.at.MIA.7z": "git:2d02131d9c0ce1c0c6bbf62e3adaac05d16a9007",
        "01.01.2016.NYK.at.CHI.7z": "git:c9b02dab0c3eecc461d08031012375b75a387545",
    },
)
