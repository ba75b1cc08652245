# MediaEval's events, in words that can follow "about". They say what the posts claimed, and not that it was so.
attacks_paris: the Paris attacks
black_lion: a supposed black lion
boston: the Boston Marathon bombing
bowie_david: David Bowie
bringback: the Bring Back Our Girls campaign
brussels_explosions: the Brussels bombings
burst_kfc: a supposed rush on a KFC restaurant
bush_book: George W. Bush holding a book
columbianChemicals: a supposed explosion at Columbian Chemicals
eclipse: a solar eclipse
elephant: a rock shaped like an elephant
five_headed_snake: a supposed five-headed snake
fuji_lenticular: lenticular clouds over Mount Fuji
gandhi_dancing: Gandhi supposedly dancing
garissa: the Garissa attack
half_everything: a divorce in which everything was cut in half
hubble_telescope: Earth supposedly seen by the Hubble telescope
immigrants: immigrants in Europe
john_guevara: John Lennon supposedly playing with Che Guevara
livr: a supposed app called Livr
malaysia: Malaysia Airlines flight MH370
mc_donalds_fee: a supposed fee at McDonald's
nazi_submarine: a supposed submarine in the Great Lakes
nepal: the Nepal earthquake
north_korea: North Korea
not_afraid: the Not Afraid rallies
pakistan_explosion: the Lahore bombing
passport: a passport supposedly drawn on by a child
pigFish: a supposed pig fish
protest: protests
refugees: refugees
rio_moon: the moon over Rio de Janeiro
samurai: a supposed samurai ghost
sandy: Hurricane Sandy
sochi: the Sochi Olympics
soldier_stealing: a soldier supposedly stealing in Crimea
syrian_children: children in Syria
ukrainian_nazi: a supposed parade in Ukraine
underwater: a supposed underwater bedroom
woman_14_children: a woman supposed to have had 14 children
