use crate::files::RemoteFile;

const MULAN: &str = "https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label";
const BOOMER: &str = "mrapp-ke/Boomer-Datasets/f7e13d57a83f95c00098252641d69f78a8d0c204";

/// A benchmark set that demur can download.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CatalogueEntry {
    /// The name to ask for.
    pub name: &'static str,
    /// The number of rows.
    pub rows: usize,
    /// The number of features.
    pub features: usize,
    /// The number of labels.
    pub labels: usize,
    /// Whom to credit.
    pub citation: &'static str,
    /// `None` for banking, which is [converted](super::banking) from its makers' files.
    pub(super) arff: Option<Arff>,
}

/// A set that is published as ARFF, with a MULAN file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Arff {
    home: Home,
    /// The size and the SHA-256 of each file.
    data: (u64, &'static str),
    xml: (u64, &'static str),
}

/// The repository that has a set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Home {
    Mulan,
    /// Under this file name.
    Boomer(&'static str),
    Both,
}

impl CatalogueEntry {
    /// The size of the download, where that is known.
    pub fn bytes(&self) -> Option<u64> {
        self.files().iter().map(|file| file.bytes).sum()
    }

    pub(super) fn files(&self) -> Vec<RemoteFile> {
        self.arff.as_ref().map_or_else(super::banking::files, |arff| arff.files(self.name).into())
    }
}

impl Arff {
    /// The label file comes first, so that the data is never there without it.
    fn files(&self, name: &str) -> [RemoteFile; 2] {
        let boomer_name = match self.home {
            Home::Mulan => None,
            Home::Boomer(other) => Some(other),
            Home::Both => Some(name),
        };
        // Large files are in Git LFS, which has its own host.
        let hosts = ["raw.githubusercontent.com", "media.githubusercontent.com/media"];
        [("xml", self.xml, hosts[0]), ("arff", self.data, hosts[1])].map(
            |(extension, (bytes, sha256), host)| {
                let in_mulan = !matches!(self.home, Home::Boomer(_));
                let mulan = in_mulan.then(|| format!("{MULAN}/{name}/{name}.{extension}"));
                let boomer = boomer_name.map(|file| format!("https://{host}/{BOOMER}/{file}.{extension}"));
                let addresses = mulan.into_iter().chain(boomer).collect();
                let name = format!("{name}.{extension}");
                RemoteFile { name, addresses, bytes: Some(bytes), sha256: Some(sha256.into()) }
            },
        )
    }
}

/// All sets that demur can download. The first six are those of the paper on partial abstention.
pub fn catalogue() -> &'static [CatalogueEntry] {
    &[
        CatalogueEntry {
            name: "emotions",
            rows: 593,
            features: 72,
            labels: 6,
            citation: "Trohidis, Tsoumakas, Kalliris and Vlahavas 2008",
            arff: Some(Arff {
                home: Home::Both,
                data: (380_476, "6f2f790047073d1293ac0872c0d55f2dc98b6177802fc96c6b66b309dfee1e4b"),
                xml: (323, "dbce8e6ccbbb2fcbfd9e9edbb230d7ed12692c6e13f59fdbc0161fa9b6cf2dc0"),
            }),
        },
        CatalogueEntry {
            name: "scene",
            rows: 2_407,
            features: 294,
            labels: 6,
            citation: "Boutell, Luo, Shen and Brown 2004",
            arff: Some(Arff {
                home: Home::Both,
                data: (6_210_984, "5905548975b69b639ab31a295f7bf1ab7379a3f016450012722d28f660f4b143"),
                xml: (285, "55d8b247b949ad5c52e5a73d8c6775ec6e5469ce9682465b45b333b68ee4bcc5"),
            }),
        },
        CatalogueEntry {
            name: "yeast",
            rows: 2_417,
            features: 103,
            labels: 14,
            citation: "Elisseeff and Weston 2001",
            arff: Some(Arff {
                home: Home::Both,
                data: (2_416_688, "55c07a3b6ff885ae338fb6987a1d57f55572b29809922c2822c4885c61230dd7"),
                xml: (526, "c3056cc26444b5158b1588d1b73bec9c45429e10f0957ad085903423cb81f247"),
            }),
        },
        CatalogueEntry {
            name: "cal500",
            rows: 502,
            features: 68,
            labels: 174,
            citation: "Turnbull, Barrington, Torres and Lanckriet 2008",
            arff: Some(Arff {
                home: Home::Both,
                data: (492_857, "cfe6097ba5fd6e8584e54911ab9783dcab34e898446b7c9370c71d477eae56d3"),
                xml: (7_901, "877e128531268d7661faa3e44f7bb43cbcda829c0895e49879168775b192728c"),
            }),
        },
        CatalogueEntry {
            name: "mediamill",
            rows: 43_907,
            features: 120,
            labels: 101,
            citation: "Snoek et al. 2006",
            arff: Some(Arff {
                home: Home::Boomer("mediamill"),
                data: (55_708_920, "ad7e629d599ac1c80dfabe32fb9f18be28accd8e902515a461497bc48760a72b"),
                xml: (3_225, "960991532485541a885868c269bf454a6ecdcea3f821ad29ae516eaa5a1bd43b"),
            }),
        },
        CatalogueEntry {
            name: "nus-wide",
            rows: 269_648,
            features: 128,
            labels: 81,
            citation: "Chua, Tang, Hong, Li, Luo and Zheng 2009",
            arff: Some(Arff {
                home: Home::Boomer("nus-wide-cvladplus"),
                data: (367_912_118, "de774631a5404704471648c538369767390525bd791ab7a4f863f45cced81c31"),
                xml: (2_495, "a9eea143406e7a83cdf489951d2d853a29e53beae1a1096e3d4671e81dad1e02"),
            }),
        },
        CatalogueEntry {
            name: "medical",
            rows: 978,
            features: 1_449,
            labels: 45,
            citation: "Pestian et al. 2007",
            arff: Some(Arff {
                home: Home::Mulan,
                data: (129_626, "ad0630a9a409ed0023c3bb56a0be7610b635c1ca185c6035e3b198b01167aac4"),
                xml: (1_818, "51fa9d5c09e48caff3f0a0c75db1c9aa85944f8e35451f3ad8bd56fc422286ce"),
            }),
        },
        CatalogueEntry {
            name: "enron",
            rows: 1_702,
            features: 1_001,
            labels: 53,
            citation: "Read, Pfahringer and Holmes 2008",
            arff: Some(Arff {
                home: Home::Mulan,
                data: (906_705, "d0889ef0576d4e7b5ec0df3b3e4760e476ac11a6e7d7ddeee4c4a34470dedf97"),
                xml: (1_604, "ed40c92d7f613eed51714912cab10dddc4ce456262137d8fef230d44c7f4457b"),
            }),
        },
        CatalogueEntry {
            name: "bibtex",
            rows: 7_395,
            features: 1_836,
            labels: 159,
            citation: "Katakis, Tsoumakas and Vlahavas 2008",
            arff: Some(Arff {
                home: Home::Mulan,
                data: (3_457_832, "a282a6d1fb3cdaf39bde3f81cd4e6079850a7a538a6bc44f8b4ed95dfe1e5014"),
                xml: (5_880, "08fe20013c1e75dcf1888c185f5187c95e76495b8518ce289b4d3afce38d1232"),
            }),
        },
        CatalogueEntry {
            name: "delicious",
            rows: 16_105,
            features: 500,
            labels: 983,
            citation: "Tsoumakas, Katakis and Vlahavas 2008",
            arff: Some(Arff {
                home: Home::Mulan,
                data: (3_773_732, "b944de0bca910050c11d97eed57d17b073110ea3646a587f3d15d127cf581aab"),
                xml: (34_303, "4e0c0f93c7d86a39b9fca4aaefaa00e9428f2c80277732dfbf03ca48e2c14da2"),
            }),
        },
        CatalogueEntry {
            name: "flags",
            rows: 194,
            features: 19,
            labels: 7,
            citation: "Gonçalves, Plastino and Freitas 2013",
            arff: Some(Arff {
                home: Home::Mulan,
                data: (11_281, "d3ed8b5683f1b27e68069aad2c29388bb57d4caa5041b559e646cc3854a0cd1e"),
                xml: (304, "7c9ed21a91b716b91f811323e20ee5a260ea2da62a5edcfeb1b91ec855a48f17"),
            }),
        },
        CatalogueEntry {
            name: "banking",
            rows: 2_071,
            features: 1,
            labels: 48,
            citation: "Casanueva et al. 2022 (NLU++)",
            arff: None,
        },
    ]
}
