//! Brings the cache up to date at the start of a run. A file that is new, changed or short of an entry is read once and
//! decoded at most once, by workers that stay ahead of the encoder. No other file is opened.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::mpsc::sync_channel;

use nn::{ImageEncoder, Reduced};
use rayon::prelude::*;

use super::index::{FileIndex, Stamp, hash_of};
use super::{FeatureCache, Image, decoded, image_error};
use crate::corpus::Corpus;
use crate::entries::{create_private_folder, store};
use crate::forecast::Preparing;
use crate::{Result, Workplace};

/// Enough that the workers seldom wait for each other. Each holds one whole picture at a time.
const FILES_PER_WORKER: usize = 8;

struct Pending<'a> {
    case: usize,
    views: usize,
    path: &'a Path,
    stamp: Stamp,
}

struct Prepared {
    image: Image,
    /// The views that have yet to be encoded.
    missing: Vec<usize>,
    /// What they are made of: the plain view's, then that of the others.
    copies: [Option<Reduced>; 2],
    stored_bytes: usize,
}

impl FeatureCache {
    pub(super) fn take_in(&mut self, corpus: &Corpus, wanted: &[(usize, usize)], place: Workplace) -> Result<()> {
        // One listing, because asking for each entry would read each one's inode from the disk.
        let list = || self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
        let (index, names): (_, HashSet<_>) = rayon::join(|| FileIndex::open(place.feature_cache), list);
        let is_whole =
            |image: &Image| self.needed(image).all(|number| names.contains(OsStr::new(&self.name(image, number))));
        let look = |&(case, views): &(usize, usize)| {
            let path = corpus.cases[case].study.image.as_path();
            let stamp = index.stamp(path).map_err(imaging::Error::from).map_err(image_error(path))?;
            let known = index.get(stamp).map(|hash| Image { path: path.to_owned(), hash, views });
            Ok((Pending { case, views, path, stamp }, known.filter(is_whole)))
        };
        let mut pending = Vec::new();
        for (file, ready) in wanted.par_iter().map(look).collect::<Result<Vec<_>>>()? {
            match ready {
                Some(image) => drop(self.images.insert(file.case, image)),
                None => pending.push(file),
            }
        }
        if !pending.is_empty() {
            create_private_folder(&self.folder)?;
            let images = self.work_through(&pending, &index, place)?;
            self.images.extend(pending.iter().map(|file| file.case).zip(images));
        }
        Ok(())
    }

    fn work_through(&self, pending: &[Pending], index: &FileIndex, place: Workplace) -> Result<Vec<Image>> {
        let groups = || pending.chunks(self.batch.max(FILES_PER_WORKER * rayon::current_num_threads()));
        let task = if self.config.trained { "Preparing images" } else { "Encoding images" };
        let (mut images, mut encoder, mut forecast) = (Vec::new(), None, Preparing::new(pending.len(), &self.folder));
        std::thread::scope(|scope| {
            let (sender, prepared) = sync_channel::<Result<Vec<Prepared>>>(1);
            scope.spawn(move || {
                groups().try_for_each(|files| sender.send(files.par_iter().map(|it| self.prepare(it)).collect()).ok())
            });
            for (files, prepared) in groups().zip(prepared) {
                let prepared = prepared?;
                place.stop_if_interrupted()?;
                let bytes = self.encode_missing(&prepared, &mut encoder, place)?;
                let bytes = prepared.iter().fold(bytes, |sum, file| sum + file.stored_bytes);
                index.add(files.iter().zip(&prepared).map(|(file, it)| (file.stamp, it.image.hash)))?;
                images.extend(prepared.into_iter().map(|file| file.image));
                place.monitor.progress(task, images.len() as u64, pending.len() as u64, "");
                forecast.advance(images.len(), bytes, place.monitor);
            }
            Ok(images)
        })
    }

    fn prepare(&self, &Pending { path, views, .. }: &Pending) -> Result<Prepared> {
        let bytes = imaging::read_file(path).map_err(image_error(path))?;
        let image = Image { path: path.to_owned(), hash: hash_of(&bytes), views };
        let mut missing: Vec<_> = self.needed(&image).filter(|&number| !self.path(&image, number).exists()).collect();
        let (mut copies, mut stored_bytes) = ([None, None], 0);
        if !missing.is_empty() {
            let picture = decoded(&bytes, path)?;
            for &number in &missing {
                let copy = copies[number.min(1)].get_or_insert_with(|| Reduced::of(&picture, self.long_side(number)));
                if self.config.trained {
                    stored_bytes += store(&self.path(&image, number), &copy.to_bytes())?;
                }
            }
        }
        missing.retain(|_| !self.config.trained);
        Ok(Prepared { image, missing, copies, stored_bytes })
    }

    /// Returns how many bytes it stored. The encoder is loaded into `encoder` if it is needed.
    fn encode_missing(
        &self,
        files: &[Prepared],
        encoder: &mut Option<ImageEncoder>,
        place: Workplace,
    ) -> Result<usize> {
        let views = files.iter().flat_map(|Prepared { image, missing, copies, .. }| {
            missing.iter().filter_map(move |&number| Some((image, number, copies[number.min(1)].as_ref()?)))
        });
        let mut bytes = 0;
        for views in views.collect::<Vec<_>>().chunks(self.batch) {
            place.stop_if_interrupted()?;
            let encoder = match encoder {
                Some(loaded) => loaded,
                None => encoder.insert(self.frozen_encoder(&|done, total| place.monitor.download(done, total))?),
            };
            let squares: Vec<_> =
                views.par_iter().map(|&(image, number, copy)| self.square(image, number, copy)).collect();
            let features = views.par_iter().zip(encoder.encode_squares(&squares)?);
            let stored = features.map(|(&(image, number, _), it)| store(&self.path(image, number), &it.to_bytes()));
            bytes += stored.sum::<nn::Result<usize>>()?;
        }
        Ok(bytes)
    }

    /// The views whose entries a run needs from its start.
    fn needed(&self, image: &Image) -> std::ops::Range<usize> {
        /// Among more views the plain one is so seldom drawn that its copy can wait until it is.
        const FEW_VIEWS: usize = 16;
        // One copy serves all of a trained encoder's views but the plain one.
        match self.config.trained {
            true => usize::from(image.views > FEW_VIEWS)..image.views.min(2),
            false => 0..image.views,
        }
    }
}
