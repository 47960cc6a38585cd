use std::env;
use std::path::{Path, PathBuf};

use demur_core::Observer;

use crate::files::{Downloader, RemoteFile, file_sha256, is_switched_on};

use super::{CatalogueEntry, banking, catalogue};
use crate::error::quote;
use crate::input::Input;
use crate::table::has_parts;
use crate::{DataOptions, Dataset, Error, Format, Place, Synthetic, TableOptions, TableReader};

/// The name of the built-in synthetic data set.
const DEMO: &str = "demo";
const EXTENSIONS: [&str; 11] =
    ["arff", "arff.gz", "arff.bz2", "parquet", "csv", "csv.gz", "tsv", "svm", "libsvm", "jsonl", "xlsx"];

/// Where data sets are looked up by name, as `NAME/NAME.arff`, and where downloads go.
///
/// Two environment variables bear on downloads. `DEMUR_OFFLINE=1` forbids them. `DEMUR_MIRROR` is an
/// address with the folder's own layout, which is used in place of the public ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataFolder {
    path: PathBuf,
    offline: bool,
    mirror: Option<String>,
}

enum Location {
    Demo,
    File(PathBuf),
    Pair(PathBuf, PathBuf),
}

impl DataFolder {
    /// The folder `chosen`, else `DEMUR_DATA_DIR`, else `./data` if that exists, else the user's cache.
    pub fn new(chosen: Option<PathBuf>) -> Self {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let path = chosen.or_else(|| variable("DEMUR_DATA_DIR").map(PathBuf::from)).unwrap_or_else(|| {
            let cache = dirs::cache_dir().filter(|_| !Path::new("data").is_dir());
            cache.map_or_else(|| "data".into(), |cache| cache.join("demur").join("data"))
        });
        Self {
            path,
            offline: variable("DEMUR_OFFLINE").is_some_and(|value| is_switched_on(&value.to_string_lossy())),
            mirror: variable("DEMUR_MIRROR")
                .map(|address| address.to_string_lossy().trim_end_matches('/').into()),
        }
    }

    /// The same folder with downloads forbidden.
    pub fn offline(self) -> Self {
        Self { offline: true, ..self }
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the data set of this name can be loaded without a download.
    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Whether the data set of this name is here, and is not a training file and a test file.
    pub fn has_in_one_file(&self, name: &str) -> bool {
        matches!(self.find(name), Some(Location::Demo | Location::File(_)))
    }

    /// Whether `path` is one table that a [`TableReader`] opens: a file, standard input, or a folder of parts.
    /// Anything else may be a data set's name or folder.
    pub fn is_table(path: &Path) -> bool {
        let is_parts = || matches!(in_folder(path), Some(Location::File(found)) if found == path);
        path == Path::new("-") || (path.exists() && (!path.is_dir() || is_parts()))
    }

    /// Succeeds if `name` is here or in the catalogue, and else gives the error that loading it would.
    pub fn check(&self, name: &str) -> Result<(), Error> {
        if self.has(name) { Ok(()) } else { self.entry(name).map(drop) }
    }

    /// Loads a file, or the data set of that name, downloading it if it is in the catalogue and not here.
    /// A folder with only a training and a test file is loaded as a pair.
    pub fn load(
        &self,
        name_or_path: impl AsRef<Path>,
        options: &DataOptions,
        observer: &dyn Observer,
    ) -> Result<Dataset, Error> {
        let given = name_or_path.as_ref();
        let options = &self.options_for(as_name(given).unwrap_or_default(), options);
        let mut dataset = match self.locate(given, observer)? {
            Location::Pair(train, test) => Dataset::load_pair(train, test, options)?,
            location => Dataset::from_table(open(location, &options.table())?, options)?,
        };
        if let Some(name) = as_name(given) {
            name.clone_into(&mut dataset.name);
        }
        Ok(dataset)
    }

    /// Loads `NAME/NAME-train.arff` and `NAME/NAME-test.arff` as a [pair](Dataset::load_pair).
    pub fn load_pair(&self, name: &str, options: &DataOptions) -> Result<Dataset, Error> {
        let folder = self.path.join(name);
        let (train, test) = pair(&data_files(&folder)).ok_or_else(|| {
            Error::Invalid(format!(
                "{} has no {name}-train.arff and {name}-test.arff; put them there, or give both paths",
                folder.display()
            ))
        })?;
        Ok(Dataset {
            name: name.into(),
            ..Dataset::load_pair(train, test, &self.options_for(name, options))?
        })
    }

    /// These options, with what the catalogue knows of the columns of a set that is no ARFF file.
    fn options_for(&self, name: &str, options: &DataOptions) -> DataOptions {
        let is_converted = listed(name).is_some_and(|entry| entry.arff.is_none());
        if is_converted && !self.has_in_one_file(name) { banking::options(options) } else { options.clone() }
    }

    /// Opens a file, or the data set of that name, for [`Truth`](crate::Truth) or a
    /// [`FeatureReader`](crate::FeatureReader).
    pub fn open(
        &self,
        name_or_path: impl AsRef<Path>,
        options: &TableOptions,
        observer: &dyn Observer,
    ) -> Result<TableReader, Error> {
        open(self.locate(name_or_path.as_ref(), observer)?, options)
    }

    /// Downloads what is lacking of a catalogue set, and gives the path of its ARFF or its training file. A file that is
    /// already there is never replaced, and it is an error if its checksum is not the catalogue's.
    pub fn fetch(&self, name: &str, observer: &dyn Observer) -> Result<PathBuf, Error> {
        let entry = self.entry(name)?;
        for (file, path) in self.files(entry) {
            if file.sha256.is_some() && path.is_file() && Some(file_sha256(&path)?) != file.sha256 {
                let message = "it differs from the catalogue's file; delete it to download that";
                return Err(Place::file(&path).error(message));
            }
        }
        self.download(entry, observer)
    }

    fn locate(&self, given: &Path, observer: &dyn Observer) -> Result<Location, Error> {
        let Some(name) = as_name(given) else {
            return Ok(in_folder(given).unwrap_or_else(|| Location::File(given.into())));
        };
        match self.find(name).or_else(|| in_folder(given)) {
            Some(location) => Ok(location),
            None => {
                let path = self.download(self.entry(name)?, observer)?;
                Ok(self.find(name).unwrap_or(Location::File(path)))
            }
        }
    }

    fn find(&self, name: &str) -> Option<Location> {
        if name == DEMO {
            return Some(Location::Demo);
        }
        in_folder(&self.path.join(name)).or_else(|| in_folder(&self.path.join(listed(name)?.name)))
    }

    fn entry(&self, name: &str) -> Result<&'static CatalogueEntry, Error> {
        let names = || catalogue().iter().map(|entry| entry.name);
        listed(name).ok_or_else(|| {
            if self.has(name) {
                return Error::Invalid(format!(
                    "{} is not in the catalogue, and needs no download",
                    quote(name)
                ));
            }
            let hint = match demur_core::closest(name, names().chain([DEMO])) {
                Some(close) => format!("did you mean {close}?"),
                None => format!("the catalogue has {}", names().collect::<Vec<_>>().join(", ")),
            };
            let (name, folder) = (quote(name), self.path.display());
            Error::Invalid(format!(
                "{name} is no file, no data set in {folder} and not in the catalogue; {hint}"
            ))
        })
    }

    /// The files of a set, each with its place in this folder.
    fn files(&self, entry: &CatalogueEntry) -> Vec<(RemoteFile, PathBuf)> {
        let place = |mut file: RemoteFile| {
            if let Some(mirror) = &self.mirror {
                file.addresses = vec![format!("{mirror}/{}/{}", entry.name, file.name)];
            }
            let path = self.path.join(entry.name).join(&file.name);
            (file, path)
        };
        entry.files().into_iter().map(place).collect()
    }

    /// Gives the ARFF or the training file.
    fn download(&self, entry: &CatalogueEntry, observer: &dyn Observer) -> Result<PathBuf, Error> {
        let folder = self.path.join(entry.name);
        let [train, test] = banking::tables(&folder);
        let is_converted = entry.arff.is_none() && train.is_file() && test.is_file();
        let files = if is_converted { Vec::new() } else { self.files(entry) };
        let lacking = || files.iter().filter(|(_, path)| !path.is_file());
        for (file, path) in lacking() {
            let fetched = (!self.offline).then(|| Downloader::from_environment().fetch(file, path, observer));
            let reason = match fetched {
                None => "downloads are switched off, as by DEMUR_OFFLINE".into(),
                Some(Err(Error::Unavailable { reason, .. })) => reason,
                Some(Err(error)) => return Err(error),
                Some(Ok(())) => continue,
            };
            let steps = String::from_iter(lacking().map(|(file, path)| {
                let place = std::path::absolute(path).unwrap_or_else(|_| path.clone());
                format!("\n  {}\n    as {}", file.addresses[0], place.display())
            }));
            let name = entry.name;
            let reason = format!(
                "{name} is not here and cannot be downloaded ({reason}). To get it by hand, save{steps}"
            );
            return Err(Error::Unavailable { reason, status: None });
        }
        if entry.arff.is_some() {
            return Ok(folder.join(format!("{}.arff", entry.name)));
        }
        banking::convert(&folder).map(|()| train)
    }
}

fn listed(name: &str) -> Option<&'static CatalogueEntry> {
    catalogue().iter().find(|entry| entry.name.eq_ignore_ascii_case(name))
}

/// `given` as a data set's name, unless it is a file or is written like the path of one.
fn as_name(given: &Path) -> Option<&str> {
    let is_file = given == Path::new("-") || (given.exists() && !given.is_dir());
    let name = given.to_str().filter(|name| !name.contains(std::path::is_separator))?;
    (!is_file && Format::of(given).is_none() && !name.starts_with('.')).then_some(name)
}

/// The data set in a folder: the file that is named as the folder is, else a pair, else the only ARFF file,
/// else its Parquet parts.
fn in_folder(folder: &Path) -> Option<Location> {
    let name = folder.file_name()?.to_string_lossy();
    let mut named = EXTENSIONS.iter().map(|extension| folder.join(format!("{name}.{extension}")));
    named.find(|path| path.is_file()).map(Location::File).or_else(|| {
        let mut files = data_files(folder);
        if let Some((train, test)) = pair(&files) {
            return Some(Location::Pair(train, test));
        }
        // Half of a pair is not the set.
        files.retain(|path| Format::of(path) == Some(Format::Arff));
        let only =
            files.pop().filter(|path| files.is_empty() && crate::table::format::stems(path).1.is_none());
        only.or_else(|| has_parts(folder).then(|| folder.to_owned())).map(Location::File)
    })
}

fn data_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths.filter(|path| Format::of(path).is_some()).collect();
    // JSON and arrays are often just what lies beside the data.
    let is_less_likely =
        |path: &PathBuf| matches!(Format::of(path), Some(Format::JsonLines | Format::Workbook | Format::Npy));
    files.sort_by_key(|path| (is_less_likely(path), path.clone()));
    files
}

fn pair(files: &[PathBuf]) -> Option<(PathBuf, PathBuf)> {
    files.iter().find_map(|train| {
        let name = train.file_name()?.to_str()?;
        let (before, after) = name.rsplit_once("train")?;
        let test = train.with_file_name(format!("{before}test{after}"));
        files.contains(&test).then(|| (train.clone(), test))
    })
}

fn open(location: Location, options: &TableOptions) -> Result<TableReader, Error> {
    match location {
        Location::File(path) => TableReader::open(path, options),
        Location::Demo => {
            // As a file's text, the demo can be read in all the ways that a file can.
            let mut bytes = Vec::new();
            Synthetic::default().generate()?.write_arff(|text| {
                bytes.extend(text.as_bytes());
                Ok(())
            })?;
            TableReader::from_input(Input::text(DEMO.into(), Box::new(std::io::Cursor::new(bytes))), options)
        }
        Location::Pair(train, test) => Err(Error::Invalid(format!(
            "this data set is in two files; name one of them: {} or {}",
            train.display(),
            test.display()
        ))),
    }
}
