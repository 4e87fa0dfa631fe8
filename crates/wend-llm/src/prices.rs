//! What calls cost: the operator's prices, then browser-use's, then OpenRouter's for its own models, then LiteLLM's.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use crate::completion::MILLION;
use crate::provider::Id;
use crate::{Choice, Error, Model, Price, http};

const LITELLM: &str = "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
const FRESH_FOR: Duration = Duration::from_secs(24 * 60 * 60);
const TIMEOUT: Duration = Duration::from_secs(15);

impl Price {
    /// Reads a list's entry of dollars per token. `names` are its keys for input, cached, cache-write and output.
    fn listed(entry: &Value, names: [&str; 4]) -> Option<Self> {
        let price =
            |name| entry[name].as_f64().or_else(|| entry[name].as_str()?.parse().ok()).filter(|price| *price >= 0.0);
        let [input, cached, cache_write, output] = names.map(|name| price(name).map(|price| price * MILLION));
        Some(Self { input: input?, cached: cached.or(input)?, cache_write: cache_write.or(input)?, output: output? })
    }
}

/// Gives each model its price. A list is fetched only if a model needs it, and once.
pub async fn assign(models: Vec<&mut Model>, choice: &Choice) -> Result<(), Error> {
    let mut lists = Lists { cache: &choice.cache, loaded: HashMap::new() };
    for model in models {
        let name = model.name();
        let provider = model.endpoint.provider;
        let free = (provider.id == Id::Local).then(Price::default);
        let mut price = choice.prices.get(name).copied().or_else(|| browser_use(name)).or(free);
        if price.is_none() && provider.id == Id::OpenRouter {
            let list = lists.get(model.endpoint.url(&["models"])?.as_str()).await?;
            let entry = list["data"].as_array().into_iter().flatten().find(|entry| entry["id"] == name);
            let names = ["prompt", "input_cache_read", "input_cache_write", "completion"];
            price = entry.and_then(|entry| Price::listed(&entry["pricing"], names));
        }
        // The public list has no price for a model on the operator's own server.
        if price.is_none() && (choice.price_list.is_some() || !provider.is_self_hosted()) {
            let list = lists.get(choice.price_list.as_deref().unwrap_or(LITELLM)).await?;
            let keys = [&format!("{}/{name}", provider.price_prefix), name, name.rsplit('/').next().unwrap_or(name)];
            let names = [
                "input_cost_per_token",
                "cache_read_input_token_cost",
                "cache_creation_input_token_cost",
                "output_cost_per_token",
            ];
            price = keys.iter().find_map(|key| Price::listed(&list[key], names));
        }
        if price.is_none() {
            tracing::warn!("no price is known for {name}, so it counts as free. Give one with --model-price");
        }
        model.price = Some(price.unwrap_or_default());
    }
    Ok(())
}

fn browser_use(model: &str) -> Option<Price> {
    let (input, cached, output) = match model {
        "bu-1-0" => (0.2, 0.02, 2.0),
        "bu-2-0" | "bu-latest" | "smart" => (0.6, 0.06, 3.5),
        _ => return None,
    };
    Some(Price { input, cached, cache_write: input, output })
}

struct Lists<'a> {
    cache: &'a Path,
    loaded: HashMap<String, Value>,
}

impl Lists<'_> {
    /// The operator's own file must be readable. A list that cannot be fetched is empty.
    async fn get(&mut self, source: &str) -> Result<&Value, Error> {
        if !self.loaded.contains_key(source) {
            let list = match Url::parse(source) {
                Ok(url) if matches!(url.scheme(), "http" | "https") => self.fetch(url).await?,
                url => {
                    let path = url.ok().and_then(|url| url.to_file_path().ok()).unwrap_or_else(|| source.into());
                    read(&path)
                        .map_err(|why| Error::Configuration(format!("could not read the price list {source}: {why}")))?
                }
            };
            self.loaded.insert(source.into(), list);
        }
        Ok(&self.loaded[source])
    }

    async fn fetch(&self, url: Url) -> Result<Value, Error> {
        let mut hasher = DefaultHasher::new();
        url.hash(&mut hasher);
        let file = self.cache.join(format!("prices-{:016x}.json", hasher.finish()));
        let age = file.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|time| time.elapsed().ok());
        if let Some(list) = age.filter(|age| *age < FRESH_FOR).and_then(|_| read(&file).ok()) {
            return Ok(list);
        }
        let host = url.origin().ascii_serialization();
        Ok(match http::json(http::client(&url, http::Redirects::Follow)?.get(url), TIMEOUT).await {
            Ok(list) => {
                // Without a cache the list is merely fetched again.
                let _ = wend_os::private::write(&file, list.to_string().as_bytes());
                list
            }
            Err(reason) => {
                tracing::warn!("could not fetch prices from {host}: {reason}");
                read(&file).unwrap_or_default()
            }
        })
    }
}

fn read(path: &Path) -> Result<Value, String> {
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|error| error.to_string())
}
