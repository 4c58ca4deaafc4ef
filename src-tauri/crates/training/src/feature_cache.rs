//! With a frozen encoder, each image is encoded once and read from disk ever after, so memory does not grow with the
//! data set. Entries are named by the image file's hash, so runs, data sets and models share them. With a trained
//! encoder, each image is decoded anew whenever it is used.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use dataset::Split;
use image::GrayImage;
use imaging::Radiograph;
use nn::{EncoderConfig, Features, ImageEncoder, Jitter, Precision, Tensors};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::corpus::Corpus;
use crate::{Error, Result, Workplace};

type FileHash = [u8; 32];

/// One case's image: as it is (view 0), or with one of its fixed changes of pose and exposure.
#[derive(Clone, Copy, Debug)]
pub struct View {
    pub case: usize,
    pub number: usize,
}

impl View {
    pub fn plain(case: usize) -> Self {
        Self { case, number: 0 }
    }
}

pub struct FeatureCache {
    /// By case.
    images: HashMap<usize, Image>,
    folder: PathBuf,
    /// A trained encoder, whose features change with each step and so are never stored.
    trained: Option<ImageEncoder>,
    /// How many images are decoded and encoded at once.
    batch: usize,
}

struct Image {
    path: PathBuf,
    hash: FileHash,
    /// Features of its stored grid, which an earlier release cached, do not serve it.
    is_turned: bool,
    views: usize,
}

type Encode = fn(&ImageEncoder, &[(&GrayImage, Jitter)]) -> nn::Result<Vec<Features>>;

impl FeatureCache {
    /// Encodes whatever the cache lacks or has damaged. `wanted` has each case with its number of views. A trained encoder is among
    /// the model's `tensors`, and follows their updates.
    pub fn fill(
        corpus: &Corpus,
        wanted: &[(usize, usize)],
        (config, tensors): (&EncoderConfig, &Tensors),
        place: Workplace,
    ) -> Result<Self> {
        let hashed = wanted.par_iter().map(|&(case, views)| {
            let path = corpus.cases[case].study.image.clone();
            let bytes = imaging::read_file(&path).map_err(image_error(&path))?;
            let is_turned = imaging::turn_of(&bytes) != imaging::Turn::NONE;
            Ok((case, Image { path, hash: Sha256::digest(bytes).into(), is_turned, views }))
        });
        let load =
            || ImageEncoder::load(config, tensors, place.device, &|done, total| place.monitor.download(done, total));
        let cache = Self {
            images: hashed.collect::<Result<_>>()?,
            folder: place.feature_cache.join(config.key() + Precision::current().cache_suffix()),
            trained: config.trained.then(load).transpose()?,
            batch: match config.image_size {
                // On the CPU small batches stay in its caches. A GPU wants large ones, if their attention fits.
                _ if place.device.is_cpu() => 2,
                ..=224 => 128,
                _ => 16,
            },
        };

        let views = wanted.iter().flat_map(|&(case, views)| (0..views).map(move |number| View { case, number }));
        let stored: Vec<View> = views.filter(|_| !config.trained).collect();
        let missing: Vec<View> = stored.into_par_iter().filter(|&view| read(&cache.path(view)).is_err()).collect();
        if missing.is_empty() {
            return Ok(cache);
        }
        create_private_folder(&cache.folder).map_err(nn::Error::file(&cache.folder))?;
        let encoder = load()?;
        for (index, views) in missing.chunks(cache.batch).enumerate() {
            if place.monitor.interrupted() {
                return Err(Error::Interrupted);
            }
            let features = cache.compute(views, &encoder, ImageEncoder::encode_batch)?;
            views
                .par_iter()
                .zip(features)
                .try_for_each(|(&view, features)| store(&cache.path(view), &features.to_bytes()))?;
            let done = index * cache.batch + views.len();
            place.monitor.progress("Encoding images", done as u64, missing.len() as u64, "");
        }
        Ok(cache)
    }

    /// Each of `cases` as it is.
    pub fn plain(
        corpus: &Corpus,
        cases: &[usize],
        model: (&EncoderConfig, &Tensors),
        place: Workplace,
    ) -> Result<Self> {
        Self::fill(corpus, &cases.iter().map(|&case| (case, 1)).collect::<Vec<_>>(), model, place)
    }

    /// The features of pictures that are in no file, through a frozen encoder, which is loaded into `encoder` if it is needed.
    pub fn of_pictures(
        &self,
        pictures: &[&GrayImage],
        (config, encoder): (&EncoderConfig, &mut Option<ImageEncoder>),
        place: Workplace,
    ) -> Result<Vec<Features>> {
        let path = |picture: &GrayImage| self.folder.join(hex::encode(Sha256::digest(picture.as_raw())));
        let missing = pictures.iter().filter(|picture| read(&path(picture)).is_err());
        for batch in missing.map(|&picture| (picture, Jitter::NONE)).collect::<Vec<_>>().chunks(self.batch) {
            let encoder = match encoder {
                Some(loaded) => loaded,
                None => encoder.insert(ImageEncoder::load(config, &Tensors::new(), place.device, &|_, _| ())?),
            };
            batch
                .iter()
                .zip(encoder.encode_batch(batch)?)
                .try_for_each(|(picture, it)| store(&path(picture.0), &it.to_bytes()))?;
        }
        pictures.iter().map(|picture| read(&path(picture))).collect()
    }

    /// What `make` gives for the images of `cases`, kept beside their features. `what` must change whenever that would.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        what: &str,
        cases: &[usize],
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let name =
            cases.iter().fold(Sha256::new().chain_update(what), |name, case| name.chain_update(self.images[case].hash));
        let entry = self.folder.join(hex::encode(name.finalize())).with_extension("kept");
        // Damaged JSON often still parses, so each entry ends in its digest.
        let is_sound = |(json, digest): &(&[u8], &[u8; 32])| Sha256::digest(json)[..] == digest[..];
        let bytes = fs::read(&entry).unwrap_or_default();
        if let Some(known) = bytes.split_last_chunk().filter(is_sound).and_then(|it| serde_json::from_slice(it.0).ok())
        {
            return Ok(known);
        }
        let made = make()?;
        let json = serde_json::to_vec(&made).unwrap_or_default();
        store(&entry, &[&json[..], &Sha256::digest(&json)[..]].concat())?;
        Ok(made)
    }

    /// Fails if one file serves both a training and a held-out study, whatever their patients' ids.
    pub fn check_for_leaks(&self, corpus: &Corpus) -> Result<()> {
        let trains = |case: usize| corpus.cases[case].study.split == Split::Train;
        let trained: HashSet<_> =
            self.images.iter().filter(|(case, _)| trains(**case)).map(|(_, image)| image.hash).collect();
        let leaks = self.images.iter().filter(|(case, image)| !trains(**case) && trained.contains(&image.hash));
        leaks
            .map(|(case, _)| *case)
            .min()
            .map_or(Ok(()), |case| Err(Error::Leak(corpus.cases[case].study.image.clone())))
    }

    /// Of the images, their boxes and their masks, case by case.
    pub fn fingerprint(&self, corpus: &Corpus) -> String {
        let mut hash = Sha256::new();
        for (case, image) in
            corpus.cases.iter().enumerate().filter_map(|(at, case)| Some((case, self.images.get(&at)?)))
        {
            hash.update(image.hash);
            hash.update(format!("{:?}", case.boxes));
            hash.update(case.study.mask.as_ref().and_then(|mask| fs::read(mask).ok()).unwrap_or_default());
        }
        hex::encode(hash.finalize())
    }

    /// One of a case's views, at random.
    pub fn any_view(&self, case: usize, generator: &mut impl rand::Rng) -> View {
        View { case, number: generator.random_range(0..self.images[&case].views) }
    }

    pub fn jitter(&self, view: View) -> Jitter {
        if view.number == 0 {
            return Jitter::NONE;
        }
        let mut generator = ChaCha8Rng::from_seed(self.images[&view.case].hash);
        generator.set_stream(view.number as u64);
        Jitter::draw(&mut generator)
    }

    pub fn load(&self, views: &[View]) -> Result<Vec<Features>> {
        self.read(views, ImageEncoder::encode_batch)
    }

    pub fn load_plain(&self, cases: &[usize]) -> Result<Vec<Features>> {
        self.load(&cases.iter().copied().map(View::plain).collect::<Vec<_>>())
    }

    /// What a training batch holds: features, or the squares from which a trained encoder makes them.
    pub fn inputs(&self, views: &[View]) -> Result<Vec<Features>> {
        self.read(views, ImageEncoder::squares)
    }

    fn read(&self, views: &[View], if_trained: Encode) -> Result<Vec<Features>> {
        if let Some(encoder) = &self.trained {
            let batches = views.chunks(self.batch).map(|views| self.compute(views, encoder, if_trained));
            return Ok(batches.collect::<Result<Vec<_>>>()?.concat());
        }
        views.par_iter().map(|&view| read(&self.path(view))).collect()
    }

    fn compute(&self, views: &[View], encoder: &ImageEncoder, encode: Encode) -> Result<Vec<Features>> {
        let paths = views.par_iter().map(|view| &self.images[&view.case].path);
        let pictures = paths.map(|path| picture(path));
        let pictures = pictures.collect::<Result<Vec<_>>>()?;
        let jittered: Vec<_> =
            pictures.iter().zip(views).map(|(picture, &view)| (picture, self.jitter(view))).collect();
        Ok(encode(encoder, &jittered)?)
    }

    fn path(&self, view: View) -> PathBuf {
        let Image { hash, is_turned, .. } = &self.images[&view.case];
        self.folder.join(format!("{}-{}{}", hex::encode(hash), view.number, if *is_turned { "-hung" } else { "" }))
    }
}

pub fn picture(path: &Path) -> Result<GrayImage> {
    Ok(Radiograph::open(path).map_err(image_error(path))?.picture())
}

fn read(entry: &Path) -> Result<Features> {
    Ok(Features::from_bytes(&fs::read(entry).map_err(nn::Error::file(entry))?)?)
}

/// Renamed into place, so that a killed run leaves no half of an entry. Not synced: it can be made again.
fn store(entry: &Path, bytes: &[u8]) -> Result<()> {
    let store = || {
        let mut file = tempfile::NamedTempFile::new_in(entry.parent().unwrap_or(entry))?;
        file.write_all(bytes)?;
        file.persist(entry).map(drop).map_err(|error| error.error)
    };
    Ok(store().map_err(nn::Error::file(entry))?)
}

fn image_error(path: &Path) -> impl FnOnce(imaging::Error) -> Error {
    move |cause| Error::Image { path: path.to_owned(), cause }
}

/// Features are derived from patients' images.
fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
